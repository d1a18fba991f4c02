#include "problem/orders.h"

#include <algorithm>
#include <cmath>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

/// The distance from a face, in widths, at which coefficients show how they behave on it.
constexpr double near_face = 1e-6;

/// Allowed on a power of the distance, and on the ratio that must reach 1.
constexpr double power_slack = 0.01;

/// An equation near a face, as a u^(n) + b u^(n-1) + ..., with the derivatives across the face.
struct LeadingTerms {
  double a = 0, b = 0;
  double others = 0;  // the largest coefficient but a
};

LeadingTerms leading_terms(std::span<const FieldTerm> terms, const expr::Field& highest, int axis,
                           const expr::Point& point) {
  expr::Field next = highest;
  --next.orders[axis];
  LeadingTerms found;
  for (const auto& [field, coefficient] : terms) {
    const auto typical = [](const expr::Field&) { return expr::Expr(1.0); };
    const double value = expr::evaluate(expr::replace_fields(coefficient, typical), point);
    if (field == highest) {
      found.a = value;
      continue;
    }
    if (field == next) found.b = value;
    found.others = std::max(found.others, std::abs(value));
  }
  return found;
}

}  // namespace

std::vector<int> orders_along(const Problem& problem, int axis) {
  std::vector<int> orders(problem.unknowns.size(), -1);
  for (const Statement& equation : problem.equations) {
    for (const expr::Field& field : expr::fields(equation.formula)) {
      orders[field.unknown] = std::max(orders[field.unknown], field.orders[axis]);
    }
  }
  return orders;
}

int highest_order(const Problem& problem, int axis) {
  return std::max(0, std::ranges::max(orders_along(problem, axis)));
}

// Fichera's criterion: a vanishes like the square of the distance d, or like d with |b| d >= |a|
// and the sign that carries nothing in from the face.
bool is_singular_face(const Problem& problem, int axis, double end) {
  const Axis& range = problem.domain[axis];
  const double step = (end == range.low ? near_face : -near_face) * range.width();
  const int order = highest_order(problem, axis);
  return std::ranges::any_of(problem.equations, [&](const Statement& equation) {
    const std::vector<FieldTerm> terms = terms_of(equation.formula);
    const auto highest = std::ranges::find(
        terms, order, [&](const FieldTerm& term) { return term.field.orders[axis]; });
    if (highest == terms.end()) return false;
    expr::Point point = problem.domain.scattered(1)[0];
    point[axis] = end + step;
    const LeadingTerms near = leading_terms(terms, highest->field, axis, point);
    point[axis] = end + 2 * step;
    const LeadingTerms far = leading_terms(terms, highest->field, axis, point);
    const double power = std::log2(far.a / far.others / (near.a / near.others)) + power_slack;
    return power >= 2 || (power >= 1 && (order == 1 || near.b * step / near.a + power_slack >= 1));
  });
}

}  // namespace reprise::problem
