#include "reference/steady.h"

#include <array>
#include <cmath>
#include <utility>

#include "reference/newton.h"
#include "reference/refinement.h"
#include "reprise/expr/calculus.h"
#include "reprise/problem/samples.h"

namespace reprise::reference {
namespace {

// The constants of the starts and of the continuation are empirical.

/// Near 0 a term like T^4 has too little slope to fix the level, as at a radiating wall.
constexpr std::array constant_starts{1.0, 1e3};

/// A solution of the surrogate that is smaller than this is 0 but for rounding.
constexpr double zero_start = 1e-13;

/// Relative tails: a stage is refined until below the first, and is rejected above the second.
constexpr double resolved_tail = 1e-4, acceptable_tail = 100 * resolved_tail;
constexpr double continuation_tolerance = 0.01 * resolved_tail;

/// The weight rises until a solution is found, and then falls by a ratio that shrinks on failure.
constexpr double weight_growth = 16, most_weight = 1e10, first_ratio = 4, least_ratio = 1.01;
constexpr int most_continuation_stages = 200;

using expr::Expr;
using problem::Problem;

/// The same conditions, with linear equations of the same orders whose solutions are smooth.
Problem linear_surrogate(Problem problem, const Structure& structure) {
  for (int k = 0; k < static_cast<int>(problem.unknowns.size()); ++k) {
    Expr& equation = problem.equations[k].formula = Expr::field({k});
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      expr::Field highest{k};
      const int order = highest.orders[axis] = structure.orders[k][axis];
      const double length = problem.domain[axis].width();
      const double sign = order % 4 == 2 ? -1 : 1;
      equation = equation + sign * std::pow(2 * length, order) * Expr::field(highest);
    }
  }
  return problem;
}

/// The problem with each equation's highest derivatives weighing `weight` times as much.
Problem with_added_diffusion(Problem problem, double weight) {
  for (problem::Statement& equation : problem.equations) {
    const int highest = problem::total_order(equation.formula);
    equation.formula = expr::replace_fields(equation.formula, [&](const expr::Field& field) {
      return (highest > 0 && expr::total(field.orders) == highest ? weight : 1) *
             Expr::field(field);
    });
  }
  return problem;
}

std::optional<Solution> solve_from(const Problem& problem, const Discretisation& discretisation,
                                   State state, double tolerance, WorkBudget& budget) {
  System system(problem, discretisation);
  if (!newton(system, state, tolerance, NewtonMode::thorough, budget)) return std::nullopt;
  return discretisation.solution(state);
}

}  // namespace

std::optional<Solution> SteadySolver::solve(const Problem& problem, const Mesh& mesh,
                                            const Solution& start, double tolerance) {
  const Discretisation discretisation(structure_, mesh);
  const auto from = [&](State state) {
    auto solution = solve_from(problem, discretisation, std::move(state), tolerance, budget_);
    if (solution && poles_.are_crossed_by(*solution)) solution.reset();
    return solution;
  };
  if (problem::is_linear(problem)) return from(discretisation.zero());
  if (!start.empty()) return from(discretisation.fit(start));
  if (!problem.guess.empty()) return from(discretisation.fit_guess(problem));

  const State ones = discretisation.fit(std::vector<Expr>(problem.unknowns.size(), 1));
  const Problem simple = linear_surrogate(problem, structure_);
  if (const auto smooth = solve_from(simple, discretisation, ones, tolerance, budget_)) {
    // Where the conditions allow it, the start is exactly 0, so that a solution of 0 is kept.
    const bool is_zero = max_norm(scales(*smooth)) < zero_start;
    auto solution = from(is_zero ? discretisation.zero() : discretisation.fit(*smooth));
    if (solution) return solution;
  }
  for (const double level : constant_starts) {
    auto solution = from(discretisation.fit(std::vector<Expr>(problem.unknowns.size(), level)));
    if (solution) return solution;
  }
  return std::nullopt;
}

std::optional<Solution> SteadySolver::solve_by_continuation(Mesh& mesh) {
  const auto solve_stage = [&](double weight, const Solution& start) {
    return solve(with_added_diffusion(problem_, weight), mesh, start, continuation_tolerance);
  };
  const auto is_resolved = [](const std::optional<Solution>& solution, double tail) {
    return solution && relative_tail(*solution, -1) < tail;
  };
  double weight = 1;
  std::optional<Solution> solution;
  while (!solution || !is_resolved(solution, acceptable_tail)) {
    if ((weight *= weight_growth) > most_weight) return std::nullopt;
    solution = solve_stage(weight, {});
  }
  double ratio = first_ratio;
  for (int stage = 0; stage < most_continuation_stages && ratio > least_ratio; ++stage) {
    const bool is_fine = is_resolved(solution, resolved_tail);
    if (is_fine && weight == 1) return solution;
    if (!is_fine) refine(mesh, -1, *solution, resolved_tail / 2, false);
    const double next = is_fine ? std::max(1.0, weight / ratio) : weight;
    if (auto onward = solve_stage(next, *solution);
        onward && is_resolved(onward, acceptable_tail)) {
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
