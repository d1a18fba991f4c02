#include "reprise/problem/scales.h"

#include "problem/scales/centres.h"
#include "problem/scales/size_estimate.h"
#include "reprise/expr/calculus.h"

namespace reprise::problem {

Problem centred(Problem problem, std::span<const double> centres) {
  const auto shift = [&](Statement& statement) {
    statement.formula = expr::replace_fields(statement.formula, [&](const expr::Field& field) {
      return expr::Expr::field(field) +
             (expr::total(field.orders) == 0 ? centres[field.unknown] : 0);
    });
  };
  std::ranges::for_each(problem.equations, shift);
  std::ranges::for_each(problem.conditions, shift);
  for (std::size_t k = 0; k < problem.guess.size(); ++k) {
    problem.guess[k].formula = problem.guess[k].formula - centres[k];
  }
  return problem;
}

Scales unit_scales(const Problem& problem) {
  return {.centre = std::vector(problem.domain.size(), 0.0),
          .radius = std::vector(problem.domain.size(), 1.0),
          .unknown = std::vector(problem.unknowns.size(), 1.0),
          .unknown_centre = std::vector(problem.unknowns.size(), 0.0),
          .equation = std::vector(problem.equations.size(), 1.0),
          .condition = std::vector(problem.conditions.size(), 1.0)};
}

Scales automatic_scales(const Problem& problem) {
  Scales scales = scales_about(problem, unknown_centres(problem));
  scales.unit_factor = true;
  for (const Axis& axis : problem.domain) {
    scales.centre.push_back((axis.low + axis.high) / 2);
    scales.radius.push_back(axis.width() / 2);
  }
  return scales;
}

}  // namespace reprise::problem
