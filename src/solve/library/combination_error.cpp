#include "solve/library/combination_error.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/expr/subformulas.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/variation.h"
#include "reprise/simd/linear.h"
#include "reprise/train/basis.h"

namespace reprise::solve {
namespace {

using std::size_t;

// These constants decide whether a tolerance is met. They are empirical, and are borne out by
// tests/benchmarks/basis.py.

/// What the basis lacks may be amplified so many times more than anything that it has.
constexpr double amplification_safety = 3;

/// On the normal matrix with a diagonal of 1, since members are dependent to rounding.
constexpr double amplification_ridge = 1e-12;

/// A layer is thin if a step of the first part of the way to the middle of the domain changes an
/// unknown by the second part of its variation.
constexpr double layer_step = 2e-3, layer_change = 0.1;

simd::Matrix jacobian_of(train::Residuals& residuals, const Network& network) {
  simd::Matrix jacobian(residuals.linearize(network.weights.data()).size(), network.weights.size());
  residuals.add_jacobian(network.model.shape.all_weights(), 0, jacobian);
  return jacobian;
}

double length_of(const std::vector<double>& vector) {
  return problem::finite_rms(vector) * std::sqrt(vector.size());
}

/// Raising one coefficient, while the others keep the residual least, adds just what that member
/// alone contributes. So these changes are the most like what is still missing.
double amplification(const simd::Matrix& residuals, const simd::Matrix& values) {
  simd::Matrix normal = gram(residuals);
  for (size_t j = 0; j < normal.rows(); ++j)
    normal[j][j] = normal[j][j] > 0 ? normal[j][j] * (1 + amplification_ridge) : 1;
  const std::optional<simd::Cholesky> factor = simd::Cholesky::factor(std::move(normal));
  if (!factor) return HUGE_VAL;
  double most = 0;
  for (size_t j = 0; j < residuals.columns(); ++j) {
    std::vector<double> change(residuals.columns());
    change[j] = 1;
    change = factor->solve(std::move(change));
    const double moved = length_of(times(values, change));
    if (moved > 0) most = std::max(most, moved / length_of(times(residuals, change)));
  }
  return most;
}

/// What the members' own errors add up to. `values` has the rows of one unknown after another.
double inherited_error(const Network& combination, const simd::Matrix& values) {
  const train::Model& model = combination.model;
  const size_t count = values.rows() / size_t(model.shape.outputs);
  std::vector<double> column(count);
  double worst = 0;
  for (size_t k = 0; k < size_t(model.shape.outputs); ++k) {
    double sum = 0;
    for (size_t j = model.shape.output_layer().row(k).first;
         const auto& member : model.basis.value()) {
      for (size_t i = 0; i < count; ++i) column[i] = values[k * count + i][j];
      const double size = problem::standard_deviation(column) * std::sqrt(count);
      const double coefficient = combination.weights[j++];
      if (std::isfinite(member->error)) sum = std::hypot(sum, coefficient * size * member->error);
    }
    worst = std::max(worst, sum);
  }
  return worst;
}

}  // namespace

Values combined_values(const Network& combination, const problem::Points& points) {
  Values values(combination.model.form.size());
  std::vector<train::ResidualTerm> unknowns;
  unknowns.reserve(values.size());
  for (int k = 0; k < std::ssize(values); ++k) unknowns.push_back({expr::Expr::field({k}), points});
  train::Residuals residuals(combination.model, std::move(unknowns), train::Lanes::one);
  residuals.evaluate(combination.weights.data(), nullptr);
  for (size_t k = 0; k < values.size(); ++k)
    values[k].assign(residuals.values(k).begin(), residuals.values(k).end());
  return values;
}

double residual_error(const Network& combination, train::Objective& loss,
                      const problem::Points& unseen) {
  const train::Model& model = combination.model;
  const simd::Matrix slopes = jacobian_of(loss, combination);
  const double residual = std::sqrt(loss.evaluate(combination.weights.data(), nullptr)[0]);
  if (!std::isfinite(residual)) return HUGE_VAL;
  std::vector<train::ResidualTerm> unknowns;
  for (int k = 0; const std::vector<double>& values : combined_values(combination, unseen)) {
    const double size = variation(values, model.scales, k);
    unknowns.push_back(
        {expr::Expr::field({k++}), unseen, 1 / (size * size * double(values.size()))});
  }
  train::Residuals relative(model, std::move(unknowns), train::Lanes::one);
  const simd::Matrix values = jacobian_of(relative, combination);
  const double error =
      residual * std::max(1.0, amplification_safety * amplification(slopes, values)) +
      inherited_error(combination, values);
  return std::isnan(error) ? HUGE_VAL : error;
}

bool may_be_broken(const train::Model& combination) {
  using expr::Op;
  const auto holds = [](std::span<const expr::Expr> formulas, std::initializer_list<Op> ops) {
    return std::ranges::any_of(expr::subformulas(formulas), [&](const expr::Expr& part) {
      return std::ranges::count(ops, part.op()) > 0;
    });
  };
  for (const problem::Statement* statement : statements_of(combination.problem)) {
    if (holds({&statement->formula, 1}, {Op::sign, Op::where})) return true;
  }
  return std::ranges::any_of(combination.basis.value(), [&](const auto& member) {
    return holds(member->network.model.form, {Op::sign, Op::where, Op::abs, Op::atan2, Op::log});
  });
}

bool has_thin_layer(const Network& combination, const problem::Points& unseen) {
  const train::Model& model = combination.model;
  const Values inside = combined_values(combination, unseen);
  for (const problem::Points& face : condition_points(model.problem, unseen)) {
    std::vector<expr::Point> moved(face.list().begin(), face.list().end());
    for (expr::Point& point : moved) {
      for (int axis = 0; axis < model.problem.dimension(); ++axis)
        point[axis] = std::lerp(point[axis], model.scales.centre[axis], layer_step);
    }
    Values changes = combined_values(combination, problem::Points(std::move(moved)));
    const Values before = combined_values(combination, face);
    for (int k = 0; k < std::ssize(changes); ++k) {
      std::ranges::transform(changes[k], before[k], changes[k].begin(), std::minus());
      if (problem::finite_rms(changes[k]) > layer_change * variation(inside[k], model.scales, k))
        return true;
    }
  }
  return false;
}

}  // namespace reprise::solve
