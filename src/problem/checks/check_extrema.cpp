#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "problem/complaints.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/extremum.h"
#include "reprise/expr/program.h"
#include "reprise/expr/subformulas.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/scales.h"

namespace reprise::problem {
namespace {

/// A min or a max must keep its value to this part of its largest.
constexpr double worst_extremum_rounding = 1e-8;

constexpr int extremum_samples = 64;

/// The formula where each unknown swings about its centre by its expected size.
expr::Expr at_expected_sizes(const expr::Expr& formula, const Domain& domain,
                             const Scales& scales) {
  const expr::Expr swing = (expr::Expr::variable(0) - scales.centre[0]) / scales.radius[0];
  return expr::replace_fields(formula, [&](const expr::Field& field) {
    double size = scales.unknown[field.unknown];
    for (int axis = 0; axis < domain.dimension(); ++axis)
      size /= std::pow(scales.radius[axis], field.orders[axis]);
    return size * swing +
           (expr::total(field.orders) == 0 ? scales.unknown_centre[field.unknown] : 0);
  });
}

bool is_spoilt(const expr::Extremum& of, const Domain& domain) {
  const Points points = domain.scattered(extremum_samples);
  const auto values = expr::evaluate(std::array{of.a, of.b, of.formula()}, points.list());
  std::vector<double> exact(points.size()), errors(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto [low, high] = std::minmax(values[0][i], values[1][i]);
    exact[i] = of.is_max ? high : low;
    errors[i] = values[2][i] - exact[i];
  }
  return finite_peak(errors) > worst_extremum_rounding * finite_peak(exact);
}

std::string remedy_for_extremum(bool is_max, bool has_unknowns) {
  if (!has_unknowns)
    return fmt::format("Write it as if(a {} b, a, b), which is exact.", is_max ? '>' : '<');
  return "Leave out a bound that is never reached, or bound the term before it grows, as "
         "exp(min(u, 0)) does for min(exp(u), 1).";
}

}  // namespace

void check_extrema(const Problem& problem) {
  std::optional<Scales> scales;
  for (const Statement* statement : statements_of(problem)) {
    for (const expr::Expr& part : expr::subformulas({&statement->formula, 1})) {
      std::optional<expr::Extremum> of = expr::as_extremum(part);
      if (!of || part.has_normal()) continue;
      if (part.has_fields()) {
        if (!scales) scales = automatic_scales(problem);
        of->a = at_expected_sizes(of->a, problem.domain, *scales);
        of->b = at_expected_sizes(of->b, problem.domain, *scales);
      }
      if (!is_spoilt(*of, problem.domain)) continue;
      throw refusal(problem, statement->place,
                    fmt::format("in `{}`, rounding spoils a {}, since one of its arguments is many "
                                "orders of magnitude larger than its value",
                                statement->text, of->is_max ? "max" : "min"),
                    remedy_for_extremum(of->is_max, part.has_fields()));
    }
  }
}

}  // namespace reprise::problem
