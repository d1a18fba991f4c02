// RPROP (Riedmiller and Braun, 1993), its two improved variants (Igel and Huesken, 2000), and Adam
// (Kingma and Ba, 2015).
#include <algorithm>
#include <cmath>

#include "reprise/optim/algorithms.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optim/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::optim::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;

/// The loop that the update rules share. Their state is padded to whole vectors; the caller's
/// weights are not, so the rules change a copy of the last few.
class Elementwise : public Optimizer {
 public:
  Elementwise(const Settings& settings, Loss& loss, std::span<double> weights)
      : settings_(settings),
        lanes_(loss.lanes()),
        gradient_(simd::round_up(weights.size())),
        first_(gradient_.size()),
        second_(gradient_.size()),
        loss_(loss),
        weights_(weights),
        losses_(loss.evaluate(weights.data(), gradient_.data())) {}

  StepResult step() final {
    begin_step(losses_);
    const std::size_t whole = weights_.size() / width * width;
    update(0, whole, weights_.data());
    if (whole < weights_.size()) {
      double last[width] = {};
      std::copy(weights_.begin() + whole, weights_.end(), last);
      update(whole, width, last);
      std::copy_n(last, weights_.size() - whole, weights_.begin() + whole);
    }
    losses_ = loss_.evaluate(weights_.data(), gradient_.data());
    ++steps_;
    return StepResult::moved;
  }

  std::vector<double> save(std::size_t lane) const final {
    std::vector<double> saved{first_of_lane_[lane], second_of_lane_[lane], steps_};
    for (std::size_t i = lane; i < weights_.size(); i += lanes_)
      saved.insert(saved.end(), {first_[i], second_[i]});
    return saved;
  }

  void restore(std::size_t lane, std::span<const double> saved) final {
    for (std::size_t i = lane; i < width; i += lanes_) {
      first_of_lane_[i] = saved[0];
      second_of_lane_[i] = saved[1];
    }
    steps_ = saved[2];
    for (std::size_t i = lane, next = 3; i < weights_.size(); i += lanes_, next += 2) {
      first_[i] = saved[next];
      second_[i] = saved[next + 1];
    }
  }

 protected:
  virtual void begin_step(std::span<const double> losses) = 0;

  /// Moves `count` weights, whose gradient and state start at `first`.
  virtual void update(std::size_t first, std::size_t count, double* weights) = 0;

  const Settings settings_;
  const std::size_t lanes_;
  simd::Buffer gradient_;
  double steps_ = 0;

  /// A rule's state: two numbers for each weight, and two for each lane.
  simd::Buffer first_, second_;
  double first_of_lane_[width] = {}, second_of_lane_[width] = {};

 private:
  Loss& loss_;
  std::span<double> weights_;
  std::span<const double> losses_;
};

/// Keeps each weight's last sign and step, and each lane's last loss.
class Rprop final : public Elementwise {
 public:
  Rprop(const Settings& settings, Loss& loss, std::span<double> weights)
      : Elementwise(settings, loss, weights) {
    std::ranges::fill(second_, settings.initial_step);
  }

  void scale_first_steps(std::size_t lane, double factor) override {
    for (std::size_t i = lane; i < second_.size(); i += lanes_) second_[i] *= factor;
  }

 private:
  void begin_step(std::span<const double> losses) override {
    for (std::size_t lane = 0; lane < width; ++lane) {
      const double loss = losses[losses.size() == 1 ? 0 : lane];
      const bool undoes =
          settings_.algorithm == Algorithm::rprop_plus ||
          (settings_.algorithm == Algorithm::irprop_plus && loss > first_of_lane_[lane]);
      undo_[lane] = undoes ? 1 : 0;
      first_of_lane_[lane] = loss;
    }
  }

  void update(std::size_t first, std::size_t count, double* weights) override {
    const Vector zero = splat(0), one = splat(1), undo = load(undo_);
    const Vector grow = splat(settings_.grow), shrink = splat(settings_.shrink);
    const Vector smallest = splat(settings_.min_step), largest = splat(settings_.max_step);
    const double* gradients = &gradient_[first];
    double* signs = &first_[first];
    double* steps = &second_[first];
    for (std::size_t i = 0; i < count; i += width) {
      const Vector gradient = load(gradients + i), last_sign = load(signs + i);
      const Vector last_step = load(steps + i);
      const Vector sign = hn::IfThenZeroElse(gradient == zero, hn::CopySignToAbs(one, gradient));
      const Vector turn = sign * last_sign;
      const auto flipped = turn < zero;
      const Vector factor = hn::IfThenElse(flipped, shrink, hn::IfThenElse(turn > zero, grow, one));
      const Vector step = hn::Min(hn::Max(last_step * factor, smallest), largest);
      // After a flip the last move was +sign * last_step, so undoing it also follows -sign.
      const Vector length = hn::IfThenElse(flipped, undo * last_step, step);
      // A gradient that is not finite has no sign to trust: 0 times it makes the run diverge.
      store(hn::MulAdd(zero, gradient, hn::NegMulAdd(sign, length, load(weights + i))),
            weights + i);
      store(hn::IfThenZeroElse(flipped, sign), signs + i);
      store(step, steps + i);
    }
  }

  double undo_[width] = {};
};

/// Keeps each weight's two moments, and the powers of beta1 and beta2 by which they are biased.
class Adam final : public Elementwise {
 public:
  Adam(const Settings& settings, Loss& loss, std::span<double> weights)
      : Elementwise(settings, loss, weights) {
    std::ranges::fill(first_of_lane_, 1);
    std::ranges::fill(second_of_lane_, 1);
  }

 private:
  void begin_step(std::span<const double> /*losses*/) override {
    std::ranges::fill(first_of_lane_, first_of_lane_[0] * settings_.beta1);
    std::ranges::fill(second_of_lane_, second_of_lane_[0] * settings_.beta2);
    if (settings_.decay == 1 || settings_.epochs < 2) return;
    rate_ = settings_.learning_rate *
            std::pow(settings_.decay, std::min(1.0, steps_ / (settings_.epochs - 1)));
  }

  void update(std::size_t first, std::size_t count, double* weights) override {
    const Vector rate = splat(rate_ / (1 - first_of_lane_[0]));
    const Vector unbias = splat(1 / (1 - second_of_lane_[0])), epsilon = splat(settings_.epsilon);
    const Vector mean_share = splat(1 - settings_.beta1), square_share = splat(1 - settings_.beta2);
    for (std::size_t i = 0; i < count; i += width) {
      const Vector gradient = load(&gradient_[first + i]);
      Vector mean = load(&first_[first + i]), square = load(&second_[first + i]);
      mean = hn::MulAdd(mean_share, gradient - mean, mean);
      square = hn::MulAdd(square_share, gradient * gradient - square, square);
      store(load(weights + i) - rate * mean / (hn::Sqrt(square * unbias) + epsilon), weights + i);
      store(mean, &first_[first + i]);
      store(square, &second_[first + i]);
    }
  }

  double rate_ = settings_.learning_rate;
};

Optimizer* new_elementwise(const Settings& settings, Loss* loss, std::span<double> weights) {
  if (settings.algorithm == Algorithm::adam) return new Adam(settings, *loss, weights);
  return new Rprop(settings, *loss, weights);
}

}  // namespace reprise::optim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::optim {

HWY_EXPORT(new_elementwise);

namespace {

std::unique_ptr<Optimizer> make_elementwise(const Settings& settings, Loss& loss,
                                            std::span<double> weights) {
  return std::unique_ptr<Optimizer>(
      HWY_DYNAMIC_DISPATCH(new_elementwise)(settings, &loss, weights));
}

double elementwise_operations(const Settings& /*settings*/, const LossCost& loss) {
  constexpr double per_weight = 10;
  return loss.gradient + per_weight * loss.weights;
}

MemoryUse elementwise_memory(const Settings& /*settings*/, double /*rows*/, double weights,
                             int /*steps*/) {
  return {2 * weights, weights};
}

}  // namespace

const Traits rprop_traits{
    .make = make_elementwise,
    .identify =
        [](const Settings& settings, Fingerprint& digest) {
          digest.add(settings.initial_step).add(settings.grow).add(settings.shrink);
          digest.add(settings.min_step).add(settings.max_step);
        },
    .step_operations = elementwise_operations,
    .memory = elementwise_memory,
    .elementwise = true,
};

const Traits adam_traits{
    .make = make_elementwise,
    .identify =
        [](const Settings& settings, Fingerprint& digest) {
          digest.add(settings.learning_rate).add(settings.beta1).add(settings.beta2);
          digest.add(settings.epsilon);
          if (settings.decay != 1) digest.add(settings.decay).add(settings.epochs);
        },
    .step_operations = elementwise_operations,
    .memory = elementwise_memory,
    .elementwise = true,
};

}  // namespace reprise::optim
#endif
