#include "reference/point_constraints.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "reference/structure.h"
#include "reference/work_budget.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/points.h"

namespace reprise::reference {
namespace {

/// How far the error at one point may exceed the RMS error. Empirical.
constexpr double pointwise_per_rms_error = 10;

/// How much an equation changes with a smooth change of size 1 in its unknowns.
double sensitivity(const problem::Problem& problem, const expr::Expr& equation) {
  double sum = 0;
  for (const expr::Field& field : expr::fields(equation)) {
    double term = std::abs(typical_coefficient(equation, field, typical_point(problem)));
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      term /= std::pow(problem.domain[axis].width(), field.orders[axis]);
    }
    sum += term;
  }
  return sum;
}

/// The equation whose integral the other conditions fix, so that it can take up one more term: the
/// unknown's own diffusion, or else a conservation law of low order, as continuity is for a
/// pressure.
int equation_for(const problem::Problem& problem, int unknown) {
  const auto suitability = [&](int equation) {
    int own = 0, others = 0;
    bool conserves = true;
    for (const expr::Field& field : expr::fields(problem.equations[equation].formula)) {
      int& order = field.unknown == unknown ? own : others;
      order = std::max(order, expr::total(field.orders));
      conserves = conserves && expr::total(field.orders) > 0;
    }
    return std::tuple(own >= 2 ? own : 0, conserves, -others, own, equation == unknown);
  };
  int best = 0;
  for (int equation = 1; equation < std::ssize(problem.equations); ++equation) {
    if (suitability(equation) > suitability(best)) best = equation;
  }
  return best;
}

}  // namespace

PointConstraints::PointConstraints(problem::Problem problem) : problem_(std::move(problem)) {
  if (problem_.dimension() == 1 || problem_.equations.size() != problem_.unknowns.size()) return;
  std::erase_if(problem_.conditions, [&](const problem::Statement& condition) {
    const std::vector<expr::Field> fields = expr::fields(condition.formula);
    if (fields.size() != 1 || expr::total(fields[0].orders) > 0) return false;
    const expr::Field& field = fields[0];
    const auto held = std::span(field.site).first(problem_.dimension());
    if (std::ranges::count(held, std::optional<double>()) > 0) return false;
    if (!expr::is_linear(condition.formula)) return false;
    const expr::Point point = problem::held({}, field.site);
    const double value = -expr::evaluate(expr::without_fields(condition.formula), point) /
                         typical_coefficient(condition.formula, field, point);
    constraints_.push_back({field.unknown, point, value});
    expr::Expr& equation = problem_.equations[equation_for(problem_, field.unknown)].formula;
    equation = equation + sensitivity(problem_, equation) * (expr::Expr::field(field) - value);
    return true;
  });
}

void PointConstraints::check(const Estimate& estimate) const {
  for (const Constraint& constraint : constraints_) {
    const double found =
        estimate.solution[constraint.unknown].at(std::span(&constraint.point, 1))[0];
    if (!(std::abs(found - constraint.value) <=
          pointwise_per_rms_error * estimate.errors[constraint.unknown])) {
      throw Failure("its condition at a point contradicts the rest");
    }
  }
}

}  // namespace reprise::reference
