#include "reprise/problem/final_grid.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "reprise/problem/checks.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/variation.h"

namespace reprise::problem {
namespace {

using Line = std::vector<double>;
using Lines = std::vector<Line>;

/// At most one coordinate in so many may be a training coordinate.
constexpr std::size_t unseen_per_seen = 10;

/// The golden section: at this part of each cell, a coordinate falls on no even grid.
constexpr double off_grid = 2 - std::numbers::phi;

/// Straight lines between the points must follow the solution to this part of its deviation.
constexpr double resolved = 0.01;

/// A jump at a corner is never resolved.
constexpr int most_doublings = 4;

/// Along the other axes, so many coordinates are enough to tell whether one axis is resolved.
constexpr double test_lines = 12;

bool is_seen(const Line& line, const Line& training, const Axis& axis) {
  const double slack = 1e-9 * axis.width();
  const auto seen = std::ranges::count_if(line, [&](double x) {
    const auto next = std::ranges::lower_bound(training, x - slack);
    return next != training.end() && *next <= x + slack;
  });
  return seen * unseen_per_seen > line.size();
}

/// A coordinate in each of so many cells, and the ends unless they would be too large a part.
Line shifted_line(const Axis& axis, std::size_t cells) {
  const bool has_ends = cells + 2 >= 2 * unseen_per_seen;
  Line line;
  if (has_ends) line.push_back(axis.low);
  for (std::size_t i = 0; i < cells; ++i) {
    line.push_back(axis.low + axis.width() * (double(i) + off_grid) / double(cells));
  }
  if (has_ends) line.push_back(axis.high);
  return line;
}

double point_count(const Lines& lines) {
  double count = 1;
  for (const Line& line : lines) count *= double(line.size());
  return count;
}

/// The RMS error of linear interpolation along one axis, over the deviation, of the worst unknown.
double interpolation_error(const Problem& problem, const SolutionValues& solution, int axis,
                           const Line& line) {
  Lines lines;
  std::size_t stride = 1;  // between neighbours along the axis
  for (int other = 0; other < problem.dimension(); ++other) {
    Line& own = lines.emplace_back();
    if (other != axis) {
      own = shifted_line(problem.domain[other],
                         std::lround(std::pow(test_lines, 1.0 / (problem.dimension() - 1))));
      if (other > axis) stride *= own.size();
      continue;
    }
    for (const double x : line) {
      if (!own.empty()) own.push_back(std::lerp(own.back(), x, off_grid));
      own.push_back(x);
    }
  }
  const std::size_t length = lines[axis].size();
  double worst = 0;
  for (const Line& values : solution(Points::grid(std::move(lines)))) {
    Line misses;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i / stride % length % 2 == 0) continue;
      misses.push_back(values[i] - std::lerp(values[i - stride], values[i + stride], off_grid));
    }
    const double deviation = standard_deviation(values);
    if (deviation > 0) worst = std::max(worst, finite_rms(misses) / deviation);
  }
  return worst;
}

}  // namespace

Points final_grid(const Problem& problem, const SolutionValues& solution) {
  Points dense = dense_grid(problem);
  Lines lines = dense.axes();
  if (lines.empty()) return dense;
  const auto refine = [&](int axis, std::size_t cells) {
    const double room = most_final_points / point_count(lines) * double(lines[axis].size());
    if (double(cells) > room) return false;
    lines[axis] = shifted_line(problem.domain[axis], cells);
    return true;
  };
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    const Axis& range = problem.domain[axis];
    if (problem.sample ||
        !is_seen(lines[axis], coordinates(range, problem.points[axis], problem.grid), range)) {
      continue;
    }
    // Two coordinates in each training cell see a residual that vanishes at its ends as it is.
    const std::size_t cells = lines[axis].size();
    if (!refine(axis, std::max<std::size_t>(cells, 2 * problem.points[axis] - 2))) {
      lines[axis] = shifted_line(range, cells);
    }
  }
  std::vector<bool> settled(lines.size(), !solution);
  for (int doubling = 0; doubling < most_doublings; ++doubling) {
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      settled[axis] = settled[axis] ||
                      interpolation_error(problem, solution, axis, lines[axis]) <= resolved ||
                      !refine(axis, 2 * lines[axis].size());
    }
  }
  return Points::grid(std::move(lines));
}

Points off_singular_edges(const Problem& problem, const Points& points) {
  if (problem.grid != GridKind::midpoints || points.axes().empty()) return points;
  Problem with_edges = problem;
  with_edges.sample.reset();
  with_edges.grid = GridKind::uniform;
  if (is_finite_on_grid(with_edges)) return points;
  return points.kept_if([&](std::size_t i) { return problem.domain.distance(points[i]) > 0; });
}

}  // namespace reprise::problem
