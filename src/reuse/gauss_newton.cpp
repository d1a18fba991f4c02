#include "gauss_newton.h"

#include <algorithm>

#include "reprise/problem/grids.h"
#include "reprise/simd/normal.h"
#include "reprise/simd/product.h"

namespace reprise::reuse {

problem::Points unseen_points(const problem::Problem& problem) {
  std::vector<std::vector<double>> axes;
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    // One more cell keeps the centres off a training grid that is itself made of centres.
    const int cells = problem.points[axis] * (problem.dimension() == 1 ? 2 : 1) +
                      (problem.grid == problem::GridKind::midpoints ? 1 : 0);
    axes.push_back(coordinates(problem.domain[axis], cells, problem::GridKind::midpoints));
  }
  return problem::Points::grid(std::move(axes));
}

GaussNewtonStep::GaussNewtonStep(train::Objective& objective, const network::Weights& weights,
                                 network::Layers layers, double ridge) {
  std::vector<double> residuals;
  simd::Matrix jacobian;
  objective.residuals().linearize(weights.data(), layers, residuals, jacobian);
  const train::Operations counts = objective.residuals().operations();
  const auto rows = static_cast<double>(jacobian.rows());
  const auto columns = static_cast<double>(jacobian.columns());
  operations = (layers == network::Layers::all ? counts.jacobian : counts.values + rows * columns) +
               normal_operations(rows, columns) + solve_operations(rows, columns);

  const simd::NormalEquations normal(jacobian, residuals);
  if (auto solution = normal.solve(ridge * normal.largest_diagonal()))
    change = std::move(*solution);
}

network::Weights GaussNewtonStep::applied(network::Weights weights, double part) const {
  simd::add_scaled(change.size(), -part, change.data(),
                   weights.data() + weights.size() - change.size());
  return weights;
}

double normal_operations(double rows, double columns) {
  return rows * columns * (std::min(rows, columns) + 2);
}

double solve_operations(double rows, double columns) {
  const double side = std::min(rows, columns);
  return side * side * side / 3 + 2 * side * columns;
}

}  // namespace reprise::reuse
