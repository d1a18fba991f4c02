#include "study/points.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <optional>

#include "reprise/base/spelling.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/notation.h"
#include "reprise/study/limits.h"

namespace reprise::study {
namespace {

/// What points = "auto" gives: along each axis of a grid, or scattered for each variable.
constexpr int usual_grid = 10, usual_scattered = 500;

std::vector<int> points_by_axis(const ProblemTable& table, std::size_t variables) {
  std::vector<int> points = table.points.empty() ? std::vector{usual_grid} : table.points;
  if (points.size() == 1) points.resize(variables, points[0]);
  if (points.size() != variables) {
    throw InputError(table.points_place,
                     fmt::format("`points` has {} counts for {}", points.size(),
                                 counted(double(variables), "variable")),
                     "Give one count for all, or one for each.");
  }
  double total = 1;
  for (const int count : points) total *= count;
  if (total > limits::points) {
    throw InputError(
        table.points_place,
        fmt::format("a grid of {} is past the limit of {}", counted(total, "point"),
                    grouped(limits::points)),
        "Lower `points`, which counts the points along each axis, or give a number for "
        "the whole domain, as in sample = { interior = 1000 }.");
  }
  return points;
}

}  // namespace

void set_points(const ProblemTable& table, problem::Problem& problem) {
  problem.grid = table.grid.value_or(problem::GridKind::uniform);
  if (table.sample) return apply_sample(*table.sample, problem);
  if (table.points.empty() && !table.grid &&
      (!is_box(problem) || problem.dimension() > problem::max_grid_variables)) {
    SampleTable usual;
    usual.interior = usual_scattered * problem.dimension();
    return apply_sample(usual, problem);
  }
  problem.points = points_by_axis(table, problem.domain.size());
  if (problem.domain.is_box() || training_grid(problem).size() > 1) return;
  throw InputError(table.points_place, "fewer than 2 points of the grid lie in the domain",
                   "Raise `points`, or remove `points` and `grid` to have scattered ones.");
}

void avoid_singular_edge(std::span<problem::Problem> members, std::vector<std::string>& choices) {
  for (const problem::Problem& member : members) {
    if (member.sample) continue;
    const std::optional<std::string> cause = singular_edge(member);
    if (!cause) continue;
    choices.push_back(
        located(member.place, fmt::format(R"(problem {} is trained with grid = "midpoints": {})",
                                          family_of(member), *cause)));
    for (problem::Problem& each : members) each.grid = problem::GridKind::midpoints;
    return;
  }
}

void warn_of_points(const ProblemTable& table, const problem::Problem& member,
                    std::vector<std::string>& warnings) {
  const auto warn = [&](const Place& place, const std::string& cause) {
    warnings.push_back(located(place, fmt::format("problem {}: {}", table.name, cause)));
  };
  if (table.sample && member.sample) {
    if (table.sample->boundary && member.sample->boundary == 0)
      warn(table.sample->place,
           "sample.boundary has no effect, since no condition on the boundary needs points");
    if (table.sample->initial && member.sample->initial == 0)
      warn(table.sample->place,
           "sample.initial has no effect, since the problem has no initial condition");
    return;
  }
  // Other programs count the points of the whole domain, and grids this large are rarely meant.
  constexpr double large_grid = 100'000;
  if (table.points.empty()) return;
  const double total = std::pow(table.points[0], member.dimension());
  if (table.points.size() > 1 || member.dimension() == 1 || total < large_grid) return;
  warn(table.points_place,
       fmt::format("`points` counts along each axis, so the grid has {0}, and training will be "
                   "slow. For {1} in all, write sample = {{ interior = {1} }}. If you mean this "
                   "grid, write points = [{2}].",
                   counted(total, "point"), table.points[0], fmt::join(member.points, ", ")));
}

}  // namespace reprise::study
