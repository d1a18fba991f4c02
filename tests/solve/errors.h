#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/variation.h"
#include "reprise/solve/solve.h"

namespace reprise::solve {

inline double value_at(const Network& network, const expr::Point& point, int unknown = 0) {
  const expr::Expr formula = expr::Expr::field({unknown});
  const problem::Points points(std::vector{point});
  return train::evaluate(network.model, network.weights, {&formula, 1}, points)[0][0];
}

/// The RMS of the difference, over the standard deviation of what is wanted.
inline double relative_rms(const std::vector<double>& found, const std::vector<double>& wanted) {
  double sum = 0;
  for (std::size_t i = 0; i < found.size(); ++i) sum += std::pow(found[i] - wanted[i], 2);
  return std::sqrt(sum / double(found.size())) / problem::standard_deviation(wanted);
}

/// Of a formula in the unknowns, against the problem's `exact`, at points that no solver uses.
inline double true_error(const problem::Problem& problem, const Network& network,
                         const expr::Expr& formula) {
  std::vector<expr::Expr> exact(problem.exact.size());
  std::ranges::transform(problem.exact, exact.begin(), &problem::Statement::formula);
  const problem::Points points = problem.domain.scattered(2000, 12345);
  return relative_rms(train::evaluate(network.model, network.weights, {&formula, 1}, points)[0],
                      expr::evaluate(expr::substitute(formula, exact), points.list()));
}

/// Of the worst unknown.
inline double true_error(const problem::Problem& problem, const Network& network) {
  double worst = 0;
  for (int k = 0; k < std::ssize(problem.unknowns); ++k) {
    const double error = true_error(problem, network, expr::Expr::field({k}));
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  }
  return worst;
}

}  // namespace reprise::solve
