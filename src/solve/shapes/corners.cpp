#include "solve/shapes/corners.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/expr/subformulas.h"
#include "reprise/problem/vertices.h"

namespace reprise::solve {
namespace {

using expr::Expr;
using expr::Point;
using problem::Piece;
using std::size_t;

/// A corner is looked at in so many directions, and its branch cut is followed in steps that grow
/// by the factor. Both are empirical.
constexpr int corner_directions = 720;
constexpr double cut_step = 1.02;

/// Where pieces end, and where their data jump or have a kink.
std::vector<Point> corner_points(const Outline& outline, std::vector<Piece> pieces) {
  for (const problem::Condition& condition : outline.problem.conditions) {
    for (const Piece& piece : outline.pieces_of(condition.part)) {
      pieces.push_back(piece);
      for (const Expr& part : expr::subformulas({&condition.formula, 1})) {
        if ((part.op() == expr::Op::sign || part.op() == expr::Op::abs) && !part.has_fields() &&
            !part.has_normal()) {
          pieces.push_back(piece.narrowed(expr::Region::not_above_zero(part.left())));
        }
      }
    }
  }
  std::vector<Point> points;
  for (const Piece& piece : pieces) {
    for (const Point& end : ends_of(piece)) {
      const auto is_same = [&](const Point& known) {
        return outline.distance(known, end) < probe_distance * outline.length;
      };
      if (std::ranges::none_of(points, is_same)) points.push_back(end);
    }
  }
  return points;
}

std::array<double, 2> direction_at(double step) {
  const double angle = 2 * std::numbers::pi * (step + 0.5) / corner_directions;
  return {std::cos(angle), std::sin(angle)};
}

/// Half as far as the cut stays clear of its side.
double cut_length_of(const Outline& outline, const Singularity& corner) {
  double diagonal = 0;
  for (const int axis : outline.space) diagonal += outline.problem.domain[axis].width();
  std::vector<Point> path;
  for (double length = probe_distance * outline.length; length < diagonal; length *= cut_step)
    path.push_back(outline.moved(corner.at, corner.cut, length));
  const std::vector<int> sides = outline.sides_at(path);
  const auto back = std::ranges::find(sides, corner.side);
  return back == sides.end() ? HUGE_VAL
                             : outline.distance(path[back - sides.begin()], corner.at) / 2;
}

/// For each unknown, whether a condition on its value holds at some points around a corner.
std::vector<bool> held_unknowns(const Outline& outline, std::span<const Point> around) {
  std::vector<bool> is_held(outline.problem.unknowns.size());
  for (const problem::Condition& condition : outline.problem.conditions) {
    if (has_derivative(condition)) continue;
    for (const Piece& piece : outline.pieces_of(condition.part)) {
      const std::vector<double> levels = expr::evaluate(piece.level(), around);
      const std::vector<bool> belongs = contains(piece.where(), around);
      for (size_t i = 1; i < around.size(); ++i) {
        if (!piece.bounds_space() || (levels[i - 1] < 0) == (levels[i] < 0)) continue;
        for (const expr::Field& field : expr::fields(condition.formula))
          is_held[field.unknown] = is_held[field.unknown] || belongs[i - 1] || belongs[i];
      }
    }
  }
  return is_held;
}

/// One for each side that reaches the point. Its cut halves the widest angle that is not its own.
void add_corners(const Outline& outline, const Point& point, std::vector<Singularity>& corners) {
  std::vector<Point> around(corner_directions + 1);
  for (int step = 0; step <= corner_directions; ++step)
    around[step] = outline.moved(point, direction_at(step), probe_distance * outline.length);
  const std::vector<int> sides = outline.sides_at(around);
  // An interface's pieces also end where it goes straight on.
  const auto takes_half = [&](int side) {
    return side >= 0 && std::abs(2 * std::ranges::count(sides, side) - corner_directions) <= 4;
  };
  if (std::ranges::all_of(std::set(sides.begin(), sides.end()), takes_half) &&
      sides[0] != sides[corner_directions / 2]) {
    return;
  }
  for (int side = 0; side < std::ssize(outline.sides); ++side) {
    int widest = 0, last = 0;
    for (int step = 0, run = 0; step < 2 * corner_directions; ++step) {
      run = sides[step % corner_directions] == side ? 0 : run + 1;
      if (run > widest) std::tie(widest, last) = std::pair(run, step);
    }
    if (widest == 0 || widest >= corner_directions) continue;
    Singularity& corner =
        corners.emplace_back(Singularity{point, side, 0, direction_at(last - (widest - 1) / 2.0)});
    corner.cut_length = cut_length_of(outline, corner);
    corner.is_held = held_unknowns(outline, around);
  }
}

}  // namespace

std::vector<Singularity> find_corners(const Outline& outline, std::vector<Piece> walls) {
  std::vector<Singularity> corners;
  for (const Point& point : corner_points(outline, std::move(walls)))
    add_corners(outline, point, corners);
  return corners;
}

}  // namespace reprise::solve
