#include "solve/least_squares.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"

namespace reprise::solve {
namespace {

using std::size_t;

/// On columns of length 1. The units are dependent to rounding, and this keeps the weights bounded.
constexpr double ridge = 1e-14;

/// The same for the normal equations, which square it.
constexpr double rough_ridge = 3e-7;

/// A loss at which rounding decides whether a step helps.
constexpr double negligible = 1e-23;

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

std::optional<std::vector<double>> by_normal_equations(const simd::Matrix& matrix,
                                                       std::span<const double> right) {
  simd::Matrix gram = simd::gram(matrix);
  for (size_t j = 0; j < gram.rows(); ++j) {
    gram[j][j] += rough_ridge * rough_ridge * std::max(1.0, static_cast<double>(gram.rows()) / 100);
  }
  const auto cholesky = simd::Cholesky::factor(std::move(gram));
  if (!cholesky) return std::nullopt;
  return cholesky->solve(simd::transposed_times(matrix, right));
}

}  // namespace

LeastSquares::LeastSquares(const train::Model& model, std::vector<Wish> wishes, Budget& budget)
    : shape_(model.shape),
      budget_(budget),
      wish_count_(wishes.size()),
      residuals_(model, demands_of(std::move(wishes)), train::Lanes::one) {}

std::vector<train::ResidualTerm> LeastSquares::demands_of(std::vector<Wish> wishes) {
  std::vector<train::ResidualTerm> demands;
  for (Wish& wish : wishes) {
    linear_ = linear_ && expr::is_linear(wish.formula);
    std::ranges::copy(wish.sample.weights, std::back_inserter(row_weights_));
    demands.push_back({wish.formula, std::move(wish.sample.points), 1, std::move(wish.targets)});
  }
  return demands;
}

double LeastSquares::loss(const network::Weights& weights) {
  residuals_.evaluate(weights.data());
  double sum = 0;
  auto weight = row_weights_.begin();
  for (size_t wish = 0; wish < wish_count_; ++wish) {
    for (const double miss : residuals_.values(wish)) sum += std::pow(miss * *weight++, 2);
  }
  return std::isnan(sum) ? HUGE_VAL : sum;
}

network::Weights LeastSquares::Step::from(network::Weights weights, double length) const {
  simd::add_scaled(change.size(), -length, change.data(), &weights[first]);
  return weights;
}

LeastSquares::Step LeastSquares::step(const network::Weights& weights, std::optional<int> output,
                                      bool rough) {
  const double began = budget_.elapsed();
  std::vector<double> misses;
  simd::Matrix matrix;
  residuals_.linearize(weights.data(), network::Layers::output, misses, matrix);
  const size_t skipped = size_t(output.value_or(0)) * shape_.hidden.back();
  if (output && shape_.outputs > 1) {
    simd::Matrix part(matrix.rows(), shape_.hidden.back());
    for (size_t i = 0; i < part.rows(); ++i)
      std::copy_n(matrix[i] + skipped, part.columns(), part[i]);
    matrix = std::move(part);
  }
  for (size_t i = 0; i < misses.size(); ++i) {
    misses[i] *= row_weights_[i];
    for (size_t j = 0; j < matrix.columns(); ++j) matrix[i][j] *= row_weights_[i];
  }
  // The ridge holds back the new weights and not the step, or large ones would never shrink again.
  const std::span<const double> present(&weights[shape_.output_layer() + skipped],
                                        matrix.columns());
  std::ranges::transform(misses, simd::times(matrix, present), misses.begin(), std::minus());
  const std::vector<double> factors = normalise_columns(matrix);
  const auto quick = rough ? by_normal_equations(matrix, misses) : std::nullopt;
  Step result{shape_.output_layer() + skipped,
              quick ? *quick : simd::least_squares(matrix, misses, ridge), 0};
  const std::vector<double> removed = simd::times(matrix, result.change);
  for (size_t i = 0; i < misses.size(); ++i)
    result.predicted_loss += std::pow(misses[i] - removed[i], 2);
  for (size_t j = 0; j < factors.size(); ++j)
    result.change[j] = present[j] + factors[j] * result.change[j];
  const auto columns = static_cast<double>(matrix.columns());
  budget_.spend(static_cast<double>(misses.size()) * columns * ((quick ? 1 : 2) * columns + 300),
                began);
  return result;
}

void LeastSquares::fit_output(network::Weights& weights, int output, bool rough) {
  weights = step(weights, output, rough).from(weights, 1);
}

bool LeastSquares::minimise(network::Weights& weights, int most_steps) {
  if (linear_) {
    const Step only = step(weights, std::nullopt, false);
    weights = only.from(weights, 1);
    return std::isfinite(only.predicted_loss);
  }
  double present = loss(weights), cost = 0;
  for (int count = 0; count < most_steps && std::isfinite(present); ++count) {
    if (count > 0 && cost > budget_.affordable()) break;
    const double before = budget_.work();
    const Step next = step(weights, std::nullopt, false);
    cost = budget_.work() - before;
    double length = 1, reached = loss(next.from(weights, 1));
    // Once the linear model comes true, what is left is the units' own limit.
    const bool settled = reached <= 1.2 * next.predicted_loss + negligible ||
                         present <= 1.2 * next.predicted_loss + negligible;
    while (!(reached < present) && length > 1e-4 && !settled) {
      length /= 3;
      reached = loss(next.from(weights, length));
    }
    if (!(reached < present)) return settled || present < 1e-18;
    weights = next.from(weights, length);
    present = reached;
    if (settled) return true;
  }
  return false;
}

}  // namespace reprise::solve
