#include "reprise/problem/grids.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>
#include <utility>

#include "reprise/expr/calculus.h"

namespace reprise::problem {
namespace {

Points grid_of(const Problem& problem, const std::vector<int>& counts, GridKind kind) {
  std::vector<std::vector<double>> axes(problem.domain.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    axes[axis] = coordinates(problem.domain[axis], counts[axis], kind);
  }
  return Points::grid(std::move(axes));
}

}  // namespace

std::vector<double> coordinates(const Axis& axis, int count, GridKind kind) {
  const bool has_ends = kind != GridKind::midpoints && count > 1;
  std::vector<double> result(count);
  for (int i = 0; i < count; ++i) {
    double fraction = has_ends ? i / (count - 1.0) : (i + 0.5) / count;
    if (kind == GridKind::chebyshev) fraction = (1 - std::cos(std::numbers::pi * fraction)) / 2;
    result[i] = axis.low + (axis.high - axis.low) * fraction;
  }
  if (has_ends) result.back() = axis.high;
  return result;
}

Points even_grid(const Problem& problem, int count, GridKind kind) {
  return grid_of(problem, std::vector(problem.domain.size(), count), kind);
}

Points training_grid(const Problem& problem) {
  return grid_of(problem, problem.points, problem.grid);
}

Points cell_centres(const Problem& problem) {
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
  return even_grid(problem, counts.at(problem.domain.size() - 1));
}

expr::Site site_of(const Statement& condition) {
  return expr::fields(condition.formula).at(0).site;
}

bool has_derivative(const Statement& condition) {
  return std::ranges::any_of(expr::fields(condition.formula), [](const expr::Field& field) {
    return expr::total(field.orders) > 0;
  });
}

std::vector<Points> condition_points(const Problem& problem, const Points& grid) {
  std::vector<Points> result;
  std::set<std::pair<int, expr::Point>> valued;  // unknown and point
  for (const Statement& condition : problem.conditions) {
    Points face = grid.held(site_of(condition));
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
  return grid_of(problem, cells, GridKind::midpoints);
}

}  // namespace reprise::problem
