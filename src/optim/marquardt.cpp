#include <algorithm>
#include <cmath>
#include <vector>

#include "optim/algorithms.h"
#include "reprise/simd/linear.h"
#include "reprise/simd/normal.h"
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

  bool step() override {
    constexpr int most_trials = 12;  // by then the damping has grown 2^78 times
    loss_.linearize(weights_.data(), residuals_, jacobian_);
    const simd::NormalEquations normal(jacobian_, residuals_);
    const std::vector<double> slope = simd::transposed_times(jacobian_, residuals_);
    if (damping_ == 0) damping_ = first_damping_ * normal.largest_diagonal();

    double growth = 2;
    for (int trial = 0; trial < most_trials; ++trial, damping_ *= growth, growth *= 2) {
      const std::optional<std::vector<double>> ascent = normal.solve(damping_);
      if (ascent && accept(*ascent, slope)) return true;
    }
    return false;
  }

 private:
  /// Moves against `ascent` if that lowers the loss, and trusts the linear model as it deserves.
  bool accept(const std::vector<double>& ascent, const std::vector<double>& slope) {
    const std::size_t count = ascent.size();
    std::vector<double> moved(weights_.begin(), weights_.end());
    simd::add_scaled(count, -1, ascent.data(), moved.data());
    const double value = loss_.evaluate(moved.data(), nullptr)[0];
    if (!(value < value_)) return false;
    const double predicted = simd::dot(count, ascent.data(), slope.data()) +
                             damping_ * simd::dot(count, ascent.data(), ascent.data());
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
  std::vector<double> residuals_;
  simd::Matrix jacobian_;
};

}  // namespace

std::unique_ptr<Optimizer> make_marquardt(const Settings& settings, Loss& loss,
                                          std::span<double> weights) {
  return std::make_unique<Marquardt>(settings, loss, weights);
}

}  // namespace reprise::optim
