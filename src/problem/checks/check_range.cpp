#include "problem/checks/check_range.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "problem/complaints.h"
#include "reprise/expr/subformulas.h"
#include "reprise/problem/scales.h"

namespace reprise::problem {
namespace {

/// The upper one leaves room for the derivatives of an unknown of 1e150.
constexpr double least_scale = 1e-150, most_scale = 1e152;

/// Scales take time to find, so that is done only for a problem with a number beyond this or its
/// reciprocal.
constexpr double unusual_number = 1e30;

bool is_unusual(double number) {
  return std::abs(number) > unusual_number ||
         (number != 0 && std::abs(number) < 1 / unusual_number);
}

bool has_unusual_number(const Problem& problem) {
  std::vector<expr::Expr> formulas;
  for (const Statement* statement : statements_of(problem)) formulas.push_back(statement->formula);
  return std::ranges::any_of(problem.domain, is_unusual, &Axis::width) ||
         std::ranges::any_of(expr::subformulas(formulas), [](const expr::Expr& part) {
           return part.is_constant() && is_unusual(part.value());
         });
}

}  // namespace

void check_range(const Problem& problem) {
  if (!has_unusual_number(problem)) return;
  const auto check = [&](double scale, const Place& place, const std::string& subject) {
    if (scale >= least_scale && scale <= most_scale) return;
    throw refusal(
        problem, place,
        fmt::format("{} a size of about {:.0e}, whose square float64 cannot hold", subject, scale),
        "State the problem in other units. Sizes from 1e-150 to 1e150 are accepted.");
  };
  const Scales scales = automatic_scales(problem);
  for (std::size_t k = 0; k < scales.unknown.size(); ++k)
    check(scales.unknown[k], problem.place, problem.unknowns[k] + " has");
  std::vector<double> sizes = scales.equation;
  sizes.insert(sizes.end(), scales.condition.begin(), scales.condition.end());
  for (std::size_t i = 0; const Statement* statement : statements_of(problem))
    check(sizes[i++], statement->place, fmt::format("the terms of `{}` have", statement->text));
}

}  // namespace reprise::problem
