#include "reprise/problem/grids.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <numeric>
#include <set>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/problem/sampling.h"

namespace reprise::problem {

namespace {

/// Far past the terms of Domain::scattered that training and reuse take.
constexpr int first_unseen_term = 2'000'000;

bool takes_dense_grid(const Problem& problem) {
  return problem.domain.is_box() && problem.dimension() <= max_grid_variables;
}

}  // namespace

bool has_whole_grid(const Problem& problem) { return !problem.sample && problem.domain.is_box(); }

Points even_grid(const Problem& problem, int count, GridKind kind) {
  return problem.domain.grid(std::vector(problem.domain.size(), count), kind);
}

Points training_grid(const Problem& problem) {
  if (problem.sample) return draw_interior(problem, problem.sample->interior, 0, 0);
  return problem.domain.grid(problem.points, problem.grid);
}

Points cell_centres(const Problem& problem) {
  if (problem.sample) return problem.domain.scattered(problem.sample->interior);
  if (!has_whole_grid(problem)) return problem.domain.scattered(int(training_grid(problem).size()));
  std::vector<std::vector<double>> axes = training_grid(problem).axes();
  for (std::vector<double>& axis : axes) {
    if (axis.size() == 1) continue;
    for (std::size_t i = 0; i + 1 < axis.size(); ++i) axis[i] = (axis[i] + axis[i + 1]) / 2;
    axis.pop_back();
  }
  return Points::grid(std::move(axes));
}

Points dense_grid(const Problem& problem) {
  constexpr std::array counts{1001, 101, 31, 15};
  constexpr std::array scattered_counts{1000, 10'000, 30'000};
  if (takes_dense_grid(problem)) return even_grid(problem, counts.at(problem.domain.size() - 1));
  return problem.domain.scattered(scattered_counts[std::min(problem.dimension(), 3) - 1],
                                  first_unseen_term);
}

std::vector<Points> condition_points(const Problem& problem, const Points& grid) {
  if (problem.sample || !is_box(problem)) return draw_boundary(problem, grid);
  std::vector<Points> result;
  std::set<std::pair<int, expr::Point>> valued;  // unknown and point
  for (const Condition& condition : problem.conditions) {
    Points face = grid.held(condition.part.site);
    const std::vector<expr::Field> fields = expr::fields(condition.formula);
    if (fields.size() == 1 && !has_derivative(condition)) {
      std::vector<expr::Point> fresh;
      for (const expr::Point& point : face.list()) {
        if (valued.emplace(fields[0].unknown, point).second) fresh.push_back(point);
      }
      if (fresh.size() < face.size()) face = Points(std::move(fresh));
    }
    result.push_back(std::move(face));
  }
  return result;
}

Points unseen_points(const Problem& problem) {
  std::vector<int> cells = problem.points;
  // One more cell keeps the centres off a training grid that is itself made of centres.
  for (int& count : cells) {
    count = count * (cells.size() == 1 ? 2 : 1) + (problem.grid == GridKind::midpoints ? 1 : 0);
  }
  if (has_whole_grid(problem)) return problem.domain.grid(cells, GridKind::midpoints);
  // In many variables, one more cell along each would multiply the points.
  if (problem.dimension() > max_grid_variables) cells = problem.points;
  return problem.domain.scattered(std::reduce(cells.begin(), cells.end(), 1, std::multiplies()));
}

Points assessment_points(const Problem& problem, bool skip_corners) {
  constexpr std::array counts{4001, 101, 13, 7};
  constexpr int scattered_count = 3000;
  if (!takes_dense_grid(problem)) {
    Points points = problem.domain.scattered(scattered_count, first_unseen_term);
    points.append(problem.domain.landmarks({{}, problem.domain.boundary()}).with_normals({}));
    return points;
  }
  Points grid = even_grid(problem, counts.at(problem.dimension() - 1));
  if (problem.dimension() < 3 && !skip_corners) return grid;  // as a grid, it is quick to read
  const Points between =
      problem.domain.scattered(problem.dimension() > 2 ? scattered_count : 0, first_unseen_term);
  std::vector<expr::Point> kept(between.list().begin(), between.list().end());
  std::ranges::copy_if(grid.list(), std::back_inserter(kept), [&](const expr::Point& point) {
    return !skip_corners || !problem.domain.is_corner(point);
  });
  return Points(std::move(kept));
}

}  // namespace reprise::problem
