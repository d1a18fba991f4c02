#include "reprise/problem/drawing.h"

#include <algorithm>
#include <cmath>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/sampling.h"

namespace reprise::problem {
namespace {

/// They join up to a line along the boundary of a plane shape.
constexpr int points_of_place = 1024;

/// Of a point that has no slope or no value to tell how far it is.
constexpr double far_away = 1;

std::vector<double> level_of(const Domain& domain, const expr::Region& region,
                             const Points& points) {
  if (region.kind != expr::Region::Kind::level) {
    const bool is_all = region.kind == expr::Region::Kind::all;
    std::vector<double> joined(points.size(), is_all ? -far_away : far_away);
    for (const expr::Region& part : region.parts) {
      std::ranges::transform(
          joined, level_of(domain, part, points), joined.begin(),
          [&](double a, double b) { return is_all ? std::max(a, b) : std::min(a, b); });
    }
    return joined;
  }
  expr::Expr square;
  for (int axis = 0; axis < domain.dimension(); ++axis)
    square = square + pow(domain[axis].width() * expr::derivative(region.level, axis), 2);
  std::vector<std::vector<double>> values =
      expr::evaluate(std::array{region.level, square}, points.list());
  std::ranges::transform(values[0], values[1], values[0].begin(), [](double level, double slope) {
    if (level == 0) return level;
    if (const double distance = level / std::sqrt(slope); std::isnormal(distance)) return distance;
    return level < 0 ? -far_away : far_away;
  });
  return std::move(values[0]);
}

}  // namespace

std::vector<LabelledPoints> first_points(const Problem& problem, Method method, std::int64_t seed) {
  std::vector<LabelledPoints> sets{
      {"", problem.sample ? draw_interior(problem, problem.sample->interior, seed, 0)
                          : training_grid(problem)}};
  if (method == Method::trial) return sets;
  std::vector<Points> boundary = condition_points(problem, sets.front().points);
  for (std::size_t i = 0; i < boundary.size(); ++i)
    sets.push_back({problem.conditions[i].text, std::move(boundary[i])});
  return sets;
}

std::vector<LabelledPoints> condition_places(const Problem& problem) {
  std::vector<LabelledPoints> sets;
  for (const Condition& condition : problem.conditions) {
    const BoundaryPart& part = condition.part;
    const int dimension = problem.dimension() - std::max(1, part.codimension());
    const Points points = problem.domain.sample(part, dimension > 0 ? points_of_place : 2,
                                                sobol_sequence(std::max(1, dimension), 0));
    for (const expr::Site& site : sites_of(condition))
      sets.push_back({condition.text, points.held(site)});
  }
  return sets;
}

OutlineLevel outline_level(const Problem& problem) {
  return [domain = problem.domain, is_plain = is_box(problem)](const Points& points) {
    return is_plain ? std::vector<double>(points.size(), NAN)
                    : level_of(domain, domain.test(), points);
  };
}

}  // namespace reprise::problem
