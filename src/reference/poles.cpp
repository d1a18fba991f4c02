#include "reference/poles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"

namespace reprise::reference {
namespace {

constexpr int divisor_samples = 64;

/// Each halving of the distance to a pole about doubles the quotient, while a removable one such as
/// sin(u)/u stays bounded.
constexpr int halvings_toward_pole = 36;
constexpr double pole_growth = 1e4;

double value_along(const expr::Expr& formula, const Solution& solution, const expr::Point& point) {
  const expr::Expr known = expr::replace_fields(formula, [&](const expr::Field& field) {
    return expr::Expr(solution[field.unknown].at({&point, 1})[0]);
  });
  return expr::evaluate(known, {&point, 1})[0];
}

bool has_pole(const problem::Restriction& quotient, const Solution& solution,
              const problem::Points& points) {
  const auto is_negative = [&](const expr::Point& point) {
    return value_along(quotient.argument, solution, point) < 0;
  };
  const auto other_side = std::ranges::find(points.list(), !is_negative(points[0]), is_negative);
  if (other_side == points.list().end()) return false;
  const auto size_at = [&](const expr::Point& point) {
    return std::abs(value_along(quotient.call, solution, point));
  };
  expr::Point near = points[0], far = *other_side;
  const double usual = std::max(size_at(near), size_at(far));
  for (int halving = 0; halving < halvings_toward_pole; ++halving) {
    expr::Point middle;
    std::ranges::transform(near, far, middle.begin(),
                           [](double a, double b) { return std::midpoint(a, b); });
    (is_negative(middle) == is_negative(near) ? near : far) = middle;
  }
  return size_at(near) > pole_growth * usual;
}

}  // namespace

Poles::Poles(const problem::Problem& problem) {
  const auto is_value = [](const expr::Field& field) {
    return field == expr::Field{field.unknown};
  };
  for (const problem::Restriction& each : restrictions(problem)) {
    const bool divides = each.call.op() == expr::Op::divide || each.call.op() == expr::Op::power;
    if (divides && std::ranges::all_of(expr::fields(each.call), is_value))
      quotients_.push_back(each);
  }
  if (!quotients_.empty()) points_ = problem.domain.scattered(divisor_samples);
}

bool Poles::are_crossed_by(const Solution& solution) const {
  return std::ranges::any_of(quotients_, [&](const problem::Restriction& quotient) {
    return has_pole(quotient, solution, points_);
  });
}

}  // namespace reprise::reference
