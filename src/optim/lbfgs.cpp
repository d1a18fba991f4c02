// Limited-memory BFGS (Liu and Nocedal, 1989), with a line search for Wolfe's conditions.
#include <algorithm>
#include <cmath>
#include <deque>
#include <vector>

#include "reprise/optim/algorithms.h"
#include "reprise/simd/product.h"

namespace reprise::optim {
namespace {

using Vector = std::vector<double>;

double dot(const Vector& x, const Vector& y) { return simd::dot(x.size(), x.data(), y.data()); }
void add_scaled(double factor, const Vector& x, Vector& y) {
  simd::add_scaled(x.size(), factor, x.data(), y.data());
}

class Lbfgs final : public Optimizer {
 public:
  Lbfgs(const Settings& settings, Loss& loss, std::span<double> weights)
      : history_(settings.history), loss_(loss), weights_(weights) {
    here_.weights.assign(weights.begin(), weights.end());
    evaluate(here_);
  }

  StepResult step() override {
    if (!std::isfinite(dot(here_.gradient, here_.gradient))) return StepResult::no_gradient;
    // Old curvature can mislead, so only a failure of steepest descent is the end.
    if (!search()) {
      if (pairs_.empty()) return StepResult::no_lower_loss;
      pairs_.clear();
      if (!search()) return StepResult::no_lower_loss;
    }
    remember();
    std::swap(here_, next_);
    std::ranges::copy(here_.weights, weights_.begin());
    return StepResult::moved;
  }

  std::vector<double> save(std::size_t /*lane*/) const override {
    Vector saved;
    for (const Pair& pair : pairs_) {
      saved.insert(saved.end(), pair.move.begin(), pair.move.end());
      saved.insert(saved.end(), pair.change.begin(), pair.change.end());
    }
    return saved;
  }

  void restore(std::size_t /*lane*/, std::span<const double> saved) override {
    const auto count = std::ssize(weights_);
    for (auto next = saved.begin(); next != saved.end(); next += 2 * count) {
      Pair pair{{next, next + count}, {next + count, next + 2 * count}};
      pair.curvature = dot(pair.move, pair.change);
      pairs_.push_back(std::move(pair));
    }
  }

 private:
  struct Position {
    Vector weights, gradient;
    double loss = 0;
  };
  struct Pair {
    Vector move, change;  // of the weights and of the gradient
    double curvature = 0, alpha = 0;
  };

  void evaluate(Position& position) {
    position.gradient.resize(position.weights.size());
    position.loss = loss_.evaluate(position.weights.data(), position.gradient.data())[0];
  }

  /// The gradient times the estimated inverse Hessian, by the two-loop recursion.
  void find_ascent() {
    ascent_ = here_.gradient;
    for (std::size_t index = pairs_.size(); index-- > 0;) {
      Pair& pair = pairs_[index];
      pair.alpha = dot(pair.move, ascent_) / pair.curvature;
      add_scaled(-pair.alpha, pair.change, ascent_);
    }
    const double scale =
        pairs_.empty() ? 1 / std::max(1.0, std::sqrt(dot(ascent_, ascent_)))
                       : pairs_.back().curvature / dot(pairs_.back().change, pairs_.back().change);
    for (double& entry : ascent_) entry *= scale;
    for (const Pair& pair : pairs_) {
      add_scaled(pair.alpha - dot(pair.change, ascent_) / pair.curvature, pair.move, ascent_);
    }
  }

  void try_length(double length) {
    next_.weights = here_.weights;
    add_scaled(-length, ascent_, next_.weights);
    evaluate(next_);
  }

  /// Brackets a length that lowers the loss enough and flattens its slope enough. These are the
  /// weak conditions, unlike those of `wolfe_search`, and stored runs rest on them.
  bool search() {
    constexpr int most_trials = 30;
    constexpr double enough_decrease = 1e-4, enough_flattening = 0.9;
    find_ascent();
    const double descent = dot(here_.gradient, ascent_);
    if (!(descent > 0)) return false;
    double low = 0, high = HUGE_VAL, length = 1;
    for (int trial = 0; trial < most_trials; ++trial) {
      try_length(length);
      if (!(next_.loss < here_.loss - enough_decrease * length * descent)) {
        high = length;
      } else if (dot(next_.gradient, ascent_) > enough_flattening * descent) {
        low = length;
      } else {
        return true;
      }
      length = std::isinf(high) ? 3 * low : low == 0 ? high / 3 : (low + high) / 2;
    }
    if (low > 0) try_length(low);
    return low > 0;
  }

  void remember() {
    Pair pair;
    if (pairs_.size() >= history_) {
      pair = std::move(pairs_.front());
      pairs_.pop_front();
    }
    pair.move = next_.weights;
    add_scaled(-1, here_.weights, pair.move);
    pair.change = next_.gradient;
    add_scaled(-1, here_.gradient, pair.change);
    pair.curvature = dot(pair.move, pair.change);
    if (pair.curvature > 0) pairs_.push_back(std::move(pair));
  }

  std::size_t history_;
  Loss& loss_;
  std::span<double> weights_;
  Position here_, next_;
  Vector ascent_;
  std::deque<Pair> pairs_;
};

}  // namespace

const Traits lbfgs_traits{
    .make = make_as<Lbfgs>,
    .identify = [](const Settings& settings, Fingerprint& digest) { digest.add(settings.history); },
    .step_operations =
        [](const Settings& settings, const LossCost& loss) {
          return loss.gradient + 8.0 * settings.history * loss.weights;
        },
    .memory =
        [](const Settings& settings, double /*rows*/, double weights, int steps) {
          return MemoryUse{2.0 * std::min(settings.history, steps) * weights, 5 * weights};
        },
};

}  // namespace reprise::optim
