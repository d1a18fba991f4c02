#include "solve/task.h"

#include <algorithm>
#include <set>

#include "reprise/expr/calculus.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/kinks.h"

namespace reprise::solve {

/// Of an unknown's expected size. Empirical.
constexpr double least_relative_size = 1e-6;

bool suits_boxes(const problem::Problem& problem) {
  return is_box(problem) && problem.dimension() <= problem::max_grid_variables &&
         problem.interfaces.sides.empty() && problem.balances.fluxes.empty();
}

problem::Problem with_interfaces(problem::Problem problem) {
  // Along one axis or in time, the methods for boxes follow a jump in the data themselves.
  const bool has_own_way = suits_boxes(problem) && (problem.dimension() == 1 || time_axis(problem));
  if (!has_own_way && problem.interfaces.sides.empty())
    problem.interfaces = find_interfaces(problem);
  return problem;
}

bool is_chosen_by_guess(const problem::Problem& problem) {
  return !problem.guess.empty() && !is_linear(problem);
}

namespace {

/// Along an edge of a rectangle. Polynomials converge too slowly there to serve or to judge.
bool has_data_that_jump(const problem::Problem& problem) {
  if (problem.dimension() != 2 || time_axis(problem) || is_inverse(problem)) return false;
  return std::ranges::any_of(problem.conditions, [&](const problem::Condition& condition) {
    return find_jump(problem.domain, condition.formula, condition.part.fixes(0) ? 1 : 0)
        .has_value();
  });
}

}  // namespace

Task::Task(const problem::Problem& given, const Options& options, std::vector<std::string>& notes)
    : problem(given),
      tolerance(options.tolerance),
      budget(options.seconds, options.is_stopped, options.counts_seconds),
      is_linear(problem::is_linear(given) && !is_inverse(given)),
      suits_boxes(solve::suits_boxes(given) && !has_data_that_jump(given)),
      time(problem::time_axis(given)),
      features(find_features(given)),
      grading(given.domain, features, tolerance),
      penalty(train::make_model(given, {}, problem::Method::penalty, automatic_scales(given))) {
  try {
    if (suits_boxes && !is_inverse(given))
      trial = train::make_model(given, {}, problem::Method::trial, penalty.scales);
  } catch (const InputError& error) {
    notes.push_back(error.cause + "; the method is `penalty`");
  }
  for (const double size : penalty.scales.unknown)
    least_sizes.push_back(least_relative_size * size);
}

bool Task::may_be_singular_at_corners() const {
  std::set<int> constrained;
  for (const problem::Condition& condition : problem.conditions) {
    if (condition.part.codimension() > 1) continue;
    for (const expr::Field& field : expr::fields(condition.formula))
      constrained.insert(field.unknown);
  }
  return !trial || (problem.dimension() > 1 && constrained.size() < problem.unknowns.size());
}

}  // namespace reprise::solve
