#include "reference/steady.h"

#include <cmath>
#include <utility>

#include "reference/newton.h"
#include "reference/refinement.h"
#include "reprise/expr/calculus.h"

namespace reprise::reference {
namespace {

using expr::Expr;
using problem::Problem;

/// The same conditions, with linear equations of the same orders whose solutions are smooth.
Problem smoothed(Problem problem, const Structure& structure) {
  for (int k = 0; k < static_cast<int>(problem.unknowns.size()); ++k) {
    Expr& equation = problem.equations[k].formula = Expr::field({k});
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      expr::Field highest{k};
      const int order = highest.orders[axis] = structure.orders[k][axis];
      const double length = problem.domain[axis].high - problem.domain[axis].low;
      const double sign = order % 4 == 2 ? -1 : 1;
      equation = equation + sign * std::pow(2 * length, order) * Expr::field(highest);
    }
  }
  return problem;
}

/// The problem with each equation's highest derivatives weighing `weight` times as much.
Problem stiffened(Problem problem, double weight) {
  for (problem::Statement& equation : problem.equations) {
    int highest = 0;
    for (const expr::Field& field : expr::fields(equation.formula)) {
      highest = std::max(highest, expr::total(field.orders));
    }
    equation.formula = expr::replace_fields(equation.formula, [&](const expr::Field& field) {
      return (highest > 0 && expr::total(field.orders) == highest ? weight : 1) *
             Expr::field(field);
    });
  }
  return problem;
}

std::optional<Solution> solve_from(const Problem& problem, const Discretisation& discretisation,
                                   State state, double tolerance, Effort& effort) {
  System system(problem, discretisation);
  if (!newton(system, state, tolerance, Patience::much, effort)) return std::nullopt;
  return discretisation.solution(state);
}

}  // namespace

std::optional<Solution> solve_steady(const Problem& problem, const Structure& structure,
                                     const Mesh& mesh, const Solution& start, double tolerance,
                                     Effort& effort) {
  const Discretisation discretisation(structure, mesh);
  const auto from = [&](State state) {
    return solve_from(problem, discretisation, std::move(state), tolerance, effort);
  };
  if (problem::is_linear(problem)) return from(discretisation.zero());
  if (!start.empty()) return from(discretisation.fit(start));
  if (!problem.guess.empty()) return from(discretisation.fit_guess(problem));

  const State ones = discretisation.fit(std::vector<Expr>(problem.unknowns.size(), 1));
  const Problem simple = smoothed(problem, structure);
  if (const auto smooth = solve_from(simple, discretisation, ones, tolerance, effort)) {
    // Where the conditions allow it, the start is exactly 0, so that a solution of 0 is kept.
    const bool is_zero = peak(scales(*smooth)) < 1e-13;
    auto solution = from(is_zero ? discretisation.zero() : discretisation.fit(*smooth));
    if (solution) return solution;
  }
  // Near 0 a term like T^4 has too little slope to fix the level, as at a radiating wall.
  for (const double level : {1.0, 1e3}) {
    auto solution = from(discretisation.fit(std::vector<Expr>(problem.unknowns.size(), level)));
    if (solution) return solution;
  }
  return std::nullopt;
}

std::optional<Solution> continue_steady(const Problem& problem, const Structure& structure,
                                        Mesh& mesh, Effort& effort) {
  constexpr double rough = 1e-4;
  const auto solve = [&](double weight, const Solution& start) {
    return solve_steady(stiffened(problem, weight), structure, mesh, start, 0.01 * rough, effort);
  };
  const auto is_resolved = [](const std::optional<Solution>& solution, double tail) {
    return solution && relative_tail(*solution, -1) < tail;
  };
  double weight = 1;
  std::optional<Solution> solution;
  while (!solution || !is_resolved(solution, 100 * rough)) {
    if ((weight *= 16) > 1e10) return std::nullopt;
    solution = solve(weight, {});
  }
  double ratio = 4;
  for (int stage = 0; stage < 200 && ratio > 1.01; ++stage) {
    const bool is_fine = is_resolved(solution, rough);
    if (is_fine && weight == 1) return solution;
    if (!is_fine) refine(mesh, -1, *solution, rough / 2, false);
    const double next = is_fine ? std::max(1.0, weight / ratio) : weight;
    if (auto onward = solve(next, *solution); onward && is_resolved(onward, 100 * rough)) {
      solution = std::move(onward);
      weight = next;
    } else if (is_fine) {
      ratio = std::sqrt(ratio);
    } else {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace reprise::reference
