#include "solve/least_squares.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/expr/calculus.h"

namespace reprise::solve {
namespace {

/// The operations that an entry of the Jacobian takes as long as, from timings of the shipped
/// cases.
constexpr double entry_operations = 300;

}  // namespace

LeastSquares::LeastSquares(const train::Model& model, std::vector<train::ResidualTerm> terms,
                           Budget& budget)
    : output_layer_(model.shape.output_layer()),
      budget_(budget),
      linear_(std::ranges::all_of(terms, expr::is_linear, &train::ResidualTerm::formula)),
      residuals_(model, std::move(terms), train::Lanes::one) {}

optim::GaussNewtonStep LeastSquares::step(const network::Weights& weights, optim::Block block,
                                          bool rough) {
  const double began = budget_.elapsed();
  optim::GaussNewtonStep result = regularised_step(residuals_, weights, block, rough);
  const double rows = residuals_.cost().rows, columns = static_cast<double>(block.count);
  budget_.spend(
      rows * columns * ((result.by_normal_equations ? 1 : 2) * columns + entry_operations), began);
  return result;
}

void LeastSquares::fit_output(network::Weights& weights, int output, bool rough) {
  weights = step(weights, output_layer_.row(output), rough).from(weights);
}

bool LeastSquares::minimise(network::Weights& weights, int most_steps) {
  if (linear_) {
    const optim::GaussNewtonStep only = step(weights, output_layer_.matrix(), false);
    weights = only.from(weights);
    return std::isfinite(only.predicted_loss);
  }
  const auto loss = [&](std::span<const double> at) {
    const double sum = residuals_.evaluate(at.data(), nullptr)[0];
    return std::isnan(sum) ? HUGE_VAL : sum;
  };
  std::optional<double> last_cost;
  const auto next = [&]() -> std::optional<optim::GaussNewtonStep> {
    if (last_cost > budget_.affordable()) return std::nullopt;
    const double before = budget_.work();
    optim::GaussNewtonStep result = step(weights, output_layer_.matrix(), false);
    last_cost = budget_.work() - before;
    return result;
  };
  // From a poor start, Newton's step can be thousands of times too long.
  return optim::minimise(
      weights, {.most_steps = most_steps, .divisor = 3, .shortest = 1e-4, .predicted = 1.2}, loss,
      next);
}

}  // namespace reprise::solve
