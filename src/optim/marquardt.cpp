#include <algorithm>
#include <cmath>
#include <vector>

#include "optim/algorithms.h"
#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"

namespace reprise::optim {
namespace {

simd::Matrix transpose(const simd::Matrix& matrix) {
  simd::Matrix result(matrix.columns(), matrix.rows());
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    for (std::size_t j = 0; j < matrix.columns(); ++j) result[j][i] = matrix[i][j];
  }
  return result;
}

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
    // With fewer residuals than weights, J'(J J' + damping)^-1 r is the same step for less.
    const bool wide = jacobian_.rows() < jacobian_.columns();
    const simd::Matrix normal = wide ? simd::gram(transpose(jacobian_)) : simd::gram(jacobian_);
    const std::vector<double> slope = simd::transposed_times(jacobian_, residuals_);
    if (damping_ == 0) damping_ = first_damping_ * largest_diagonal(normal);

    double growth = 2;
    for (int trial = 0; trial < most_trials; ++trial, damping_ *= growth, growth *= 2) {
      simd::Matrix damped = normal;
      for (std::size_t i = 0; i < damped.rows(); ++i) damped[i][i] += damping_;
      const std::optional<simd::Cholesky> factor = simd::Cholesky::factor(std::move(damped));
      if (!factor) continue;
      const std::vector<double> ascent =
          wide ? simd::transposed_times(jacobian_, factor->solve(residuals_))
               : factor->solve(slope);
      if (accept(ascent, slope)) return true;
    }
    return false;
  }

 private:
  static double largest_diagonal(const simd::Matrix& matrix) {
    double largest = 0;
    for (std::size_t i = 0; i < matrix.rows(); ++i) largest = std::max(largest, matrix[i][i]);
    return largest;
  }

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
