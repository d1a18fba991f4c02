#include "reprise/optim/gauss_newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/simd/linear.h"

namespace reprise::optim {
namespace {

using std::size_t;

/// On columns of length 1: just above rounding, which is enough to keep the weights bounded.
constexpr double ridge = 1e-14;

/// The same for the normal equations, which square it. Their rounding grows with their size, so
/// past `rough_columns` the ridge does too.
constexpr double rough_ridge = 3e-7, rough_columns = 100;

/// Losses of order 1 at which rounding decides whether a step helps, and whether any can.
constexpr double negligible_loss = 1e-23, rounding_loss = 1e-18;

/// Brings the columns to length 1, and returns their factors.
std::vector<double> normalise_columns(simd::Matrix& matrix) {
  std::vector<double> factors(matrix.columns());
  for (size_t i = 0; i < matrix.rows(); ++i) {
    for (size_t j = 0; j < factors.size(); ++j) factors[j] += matrix[i][j] * matrix[i][j];
  }
  // A column of mere rounding errors must not be blown up.
  const double least = 1e-14 * std::ranges::max(factors);
  for (double& factor : factors) factor = factor > 0 ? 1 / std::sqrt(std::max(factor, least)) : 0;
  for (size_t i = 0; i < matrix.rows(); ++i) {
    for (size_t j = 0; j < factors.size(); ++j) matrix[i][j] *= factors[j];
  }
  return factors;
}

}  // namespace

std::vector<double> GaussNewtonStep::from(std::span<const double> weights, double length) const {
  std::vector<double> moved(weights.begin(), weights.end());
  mask.add_scaled(-length, change, moved);
  return moved;
}

Linearization::Linearization(Loss& loss, std::span<const double> weights, Mask mask)
    : mask_(std::move(mask)), weights_(mask_.gather(weights)) {
  loss.linearize(weights.data(), mask_, residuals_, jacobian_);
}

std::vector<double> Linearization::slope() const {
  return simd::transposed_times(jacobian_, residuals_);
}

const simd::NormalEquations& Linearization::normal_equations() {
  return normal_ ? *normal_ : normal_.emplace(jacobian_, residuals_);
}

double Linearization::damping_scale() { return normal_equations().largest_diagonal(); }

std::optional<GaussNewtonStep> Linearization::damped_step(double damping) {
  std::optional<std::vector<double>> change = normal_equations().solve(damping);
  if (!change) return std::nullopt;
  return GaussNewtonStep{mask_, std::move(*change)};
}

GaussNewtonStep Linearization::regularised_step(bool rough) && {
  std::ranges::transform(residuals_, simd::times(jacobian_, weights_), residuals_.begin(),
                         std::minus());
  const std::vector<double> factors = normalise_columns(jacobian_);
  std::optional<GaussNewtonStep> step;
  if (rough)
    step = damped_step(rough_ridge * rough_ridge * std::max(1.0, columns() / rough_columns));
  if (!step) step = {mask_, simd::least_squares(jacobian_, residuals_, ridge), 0, false};
  const std::vector<double> removed = simd::times(jacobian_, step->change);
  for (size_t i = 0; i < removed.size(); ++i)
    step->predicted_loss += std::pow(residuals_[i] - removed[i], 2);
  for (size_t j = 0; j < factors.size(); ++j)
    step->change[j] = weights_[j] + factors[j] * step->change[j];
  return std::move(*step);
}

double normal_operations(double rows, double columns) {
  return rows * columns * (std::min(rows, columns) + 2);
}

double solve_operations(double rows, double columns) {
  const double side = std::min(rows, columns);
  return side * side * side / 3 + 2 * side * columns;
}

double linearization_doubles(double rows, double columns) {
  const double side = std::min(rows, columns), jacobian = rows * columns;
  // A wide Jacobian is transposed to form the normal matrix, which is then copied to be damped.
  return jacobian + side * side + (rows < columns ? jacobian : side * side);
}

bool minimise(std::vector<double>& weights, const LineSearch& search,
              const std::function<double(std::span<const double>)>& loss,
              const std::function<std::optional<GaussNewtonStep>()>& step) {
  double present = loss(weights);
  for (int count = 0; count < search.most_steps && std::isfinite(present); ++count) {
    const std::optional<GaussNewtonStep> next = step();
    if (!next) break;
    double length = 1, reached = loss(next->from(weights));
    // Once the linear model comes true, what is left is the network's own limit.
    const bool settled =
        search.predicted > 0 &&
        std::min(reached, present) <= search.predicted * next->predicted_loss + negligible_loss;
    while (!(reached < present) && length > search.shortest && !settled) {
      length /= search.divisor;
      reached = loss(next->from(weights, length));
    }
    if (!(reached < present)) return settled || present < rounding_loss;
    weights = next->from(weights, length);
    if (settled || !(reached < search.stalled * present)) return settled;
    present = reached;
  }
  return false;
}

}  // namespace reprise::optim
