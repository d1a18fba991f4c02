// Levenberg-Marquardt, with Nielsen's (1999) rule for the damping.
#include <algorithm>
#include <cmath>
#include <vector>

#include "reprise/optim/algorithms.h"
#include "reprise/optim/gauss_newton.h"
#include "reprise/simd/product.h"

namespace reprise::optim {
namespace {

class Marquardt final : public Optimizer {
 public:
  Marquardt(const Settings& settings, Loss& loss, std::span<double> weights)
      : first_damping_(settings.damping),
        loss_(loss),
        weights_(weights),
        value_(loss.evaluate(weights.data(), nullptr)[0]) {}

  StepResult step() override {
    constexpr int most_trials = 12;  // by then the damping has grown 2^78 times
    Linearization model(loss_, weights_, Block{0, weights_.size()});
    const std::vector<double>& slope = model.slope();
    if (!std::ranges::all_of(slope, [](double entry) { return std::isfinite(entry); }))
      return StepResult::no_gradient;
    if (damping_ == 0) damping_ = first_damping_ * model.damping_scale();

    double growth = 2;
    for (int trial = 0; trial < most_trials; ++trial, damping_ *= growth, growth *= 2) {
      const std::optional<GaussNewtonStep> next = model.damped_step(damping_);
      if (next && accept(*next, slope)) return StepResult::moved;
    }
    damping_ = 0;  // to begin again, if the loss should change
    return StepResult::no_lower_loss;
  }

  std::vector<double> save(std::size_t /*lane*/) const override { return {damping_}; }
  void restore(std::size_t /*lane*/, std::span<const double> saved) override {
    damping_ = saved[0];
  }

 private:
  /// Takes the step if that lowers the loss, and trusts the linear model as it deserves.
  bool accept(const GaussNewtonStep& next, const std::vector<double>& slope) {
    const std::vector<double> moved = next.from(weights_);
    const double value = loss_.evaluate(moved.data(), nullptr)[0];
    if (!(value < value_)) return false;
    const double* change = next.change.data();
    const double predicted = simd::dot(slope.size(), change, slope.data()) +
                             damping_ * simd::dot(slope.size(), change, change);
    const double merit = 2 * (value_ - value) / std::abs(predicted) - 1;
    damping_ *= std::max(1.0 / 3, 1 - merit * merit * merit);
    value_ = value;
    std::ranges::copy(moved, weights_.begin());
    return true;
  }

  double first_damping_, damping_ = 0;
  Loss& loss_;
  std::span<double> weights_;
  double value_;
};

}  // namespace

const Traits marquardt_traits{
    .make = make_as<Marquardt>,
    .identify = [](const Settings& settings, Fingerprint& digest) { digest.add(settings.damping); },
    .step_operations =
        [](const Settings&, const LossCost& loss) {
          const double side = std::min(loss.rows, loss.weights);
          return loss.jacobian + loss.values + loss.rows * loss.weights * side +
                 side * side * side / 3;
        },
    .memory =
        [](const Settings&, double rows, double weights, int /*steps*/) {
          return MemoryUse{1, linearization_doubles(rows, weights)};
        },
    .dense = true,
};

}  // namespace reprise::optim
