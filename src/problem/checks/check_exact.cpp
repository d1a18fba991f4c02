#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "problem/complaints.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/time_axis.h"

namespace reprise::problem {
namespace {

using expr::Expr;

constexpr int sample_count = 48;

/// Relative misses: that of rounding, of constants with eight digits, and of a mistake.
constexpr double rounding = 1e-12, harmless = 1e-8, mistaken = 1e-4;

/// The same for a boundary condition, against its quantity's size in the whole domain. On a domain
/// that cuts off the tails of a pulse, the exact solution misses by about so much.
constexpr double harmless_tail = 1e-6, mistaken_tail = 1e-3;

/// Terms up to this many times their changes hold no offset to speak of.
constexpr double offset_allowance = 10;

/// A miss is certain at this many times what rounding could cause.
constexpr double noise_margin = 100;

/// The points, with their distances from a site cut to a tenth.
Points drawn_towards(const Points& points, const expr::Site& site) {
  std::vector<expr::Point> near(points.list().begin(), points.list().end());
  for (expr::Point& point : near) {
    for (int axis = 0; axis < expr::max_variables; ++axis) {
      point[axis] += 0.9 * (site[axis].value_or(point[axis]) - point[axis]);
    }
  }
  return Points(std::move(near));
}

/// What a statement's miss is measured against.
struct Sizes {
  double terms = 0;     // of its terms, where it holds and nearby
  double changes = 0;   // of those terms, without the offsets of the unknowns
  double anywhere = 0;  // of those changes, in the whole domain
  double solution = 0;  // of its terms if each unknown changed by its own size across the domain
};

Sizes sizes_of(const Problem& problem, const Statement& statement, std::span<const Expr> exact,
               const Points& points, const Points& inside) {
  const auto peak = [](const Expr& formula, const Points& at) {
    return formula.is_constant() ? finite_peak(std::vector{formula.value()})
                                 : finite_peak(expr::evaluate(formula, at.list(), at.normals()));
  };
  Sizes sizes{peak(expr::without_fields(statement.formula), points)};
  for (const auto& [field, coefficient] : terms_of(statement.formula)) {
    const double weight = peak(expr::substitute(coefficient, exact), points);
    const Expr& unknown = exact[field.unknown];
    const bool held = field.site != expr::Site{} && problem.domain.is_box();
    const double term = peak(expr::derivative(unknown, field.orders),
                             held ? drawn_towards(inside, field.site) : inside);
    const double range = finite_range(expr::evaluate(unknown, inside.list()));
    const bool varies = expr::total(field.orders) == 0 && range > rounding * term;
    sizes.terms += weight * term;
    sizes.changes += weight * (varies ? range : term);
    const bool is_value = expr::total(field.orders) == 0;
    sizes.anywhere +=
        weight * (is_value ? range : peak(expr::derivative(unknown, field.orders), inside));
    double size = weight * peak(unknown, inside);
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      size /= std::pow(problem.domain[axis].width(), field.orders[axis]);
    }
    sizes.solution += size;
  }
  return sizes;
}

/// A small miss at the start can grow into a large one, which a miss on the boundary cannot.
bool is_initial(const Problem& problem, const BoundaryPart& part) {
  const auto named = std::ranges::find(problem.domain, expr::time_name, &Axis::name);
  if (named != problem.domain.end()) {
    const auto axis = static_cast<int>(named - problem.domain.begin());
    if (start_along(problem, axis)) return part.fixes(axis);
  }
  const std::optional<TimeAxis> time = time_axis(problem);
  return time && part.fixes(time->axis);
}

void check_statement(const Problem& problem, const Statement& statement, const BoundaryPart& part,
                     std::span<const Expr> exact, const Points& inside, Warnings& warnings) {
  const bool is_equation = part.codimension() == 0;
  const Points points = is_equation || is_box(problem) ? inside : problem.domain.landmarks(part);
  const std::vector<double> misses =
      expr::evaluate(expr::substitute(statement.formula, exact), points.list(), points.normals());
  // NaN is no evidence: sin(x)/x has a limit at 0.
  const auto size_of = [](double miss) { return std::isnan(miss) ? 0 : std::abs(miss); };
  const auto worst = std::ranges::max_element(misses, {}, size_of);
  const double miss = size_of(*worst);
  if (miss == 0) return;
  const Sizes sizes = sizes_of(problem, statement, exact, points, inside);
  // Errors are relative to the variation, so an offset must not excuse a miss.
  const double size = std::min(sizes.terms, offset_allowance * sizes.changes);
  const double noise = rounding * std::max(sizes.solution, sizes.terms);
  const double whole = is_equation || is_initial(problem, part) ? 0 : sizes.anywhere;
  if (miss <= std::max(harmless * size, harmless_tail * whole) + noise) return;

  const std::string cause = fmt::format(
      "`exact` does not satisfy the {} `{}`: the left side minus the right side is {:.3g} at {}",
      is_equation ? "equation" : "condition", statement.text, *worst,
      describe(problem, held(points[worst - misses.begin()], part.site)));
  const Place& place = problem.exact.front().place;
  if (miss > std::max(mistaken * size, mistaken_tail * whole) + noise_margin * noise) {
    throw refusal(problem, place, cause,
                  "Correct `exact` or the problem. Without `exact`, errors are measured against a "
                  "numerical solution.");
  }
  warnings.push_back(warning(problem, place, cause,
                             "Errors are measured against `exact`, so they cannot be trusted below "
                             "about that size. Write its constants with more digits, or widen a "
                             "domain that cuts off its tails."));
}

}  // namespace

Warnings check_exact(const Problem& problem) {
  Warnings warnings;
  if (problem.exact.empty()) return warnings;
  const Points points = problem.domain.scattered(sample_count);
  std::vector<Expr> exact;
  for (const Statement& solution : problem.exact) {
    exact.push_back(solution.formula);
    const std::vector<double> values = expr::evaluate(solution.formula, points.list());
    const auto bad =
        std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
    if (bad == values.end()) continue;
    throw refusal(
        problem, solution.place,
        fmt::format("`exact` is not finite at {}", describe(problem, points[bad - values.begin()])),
        "Correct it, or write it in a form that does not overflow.");
  }
  for (const Statement& equation : problem.equations) {
    check_statement(problem, equation, {}, exact, points, warnings);
  }
  for (const Condition& condition : problem.conditions) {
    check_statement(problem, condition, condition.part, exact, points, warnings);
  }
  return warnings;
}

}  // namespace reprise::problem
