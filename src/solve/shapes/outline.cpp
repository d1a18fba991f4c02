#include "solve/shapes/outline.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "solve/shapes/corners.h"
#include "solve/shapes/poles.h"

namespace reprise::solve {
namespace {

using expr::Expr;
using expr::Point;
using problem::Piece;
using std::size_t;

/// The points that stand for the whole boundary, for the least piece of it, and for a side.
/// They are empirical.
constexpr double boundary_points = 1500, least_piece_points = 96;
constexpr int side_points = 512;

/// The boundary in space, and the interfaces.
std::vector<Piece> walls_of(const Outline& outline) {
  std::vector<Piece> walls;
  std::ranges::copy_if(outline.boundary, std::back_inserter(walls), &Piece::bounds_space);
  const problem::InterfaceCondition* last = nullptr;
  for (const problem::InterfaceCondition& condition : outline.problem.interfaces.conditions) {
    if (last == nullptr || last->halves[0].signs != condition.halves[0].signs ||
        last->halves[1].signs != condition.halves[1].signs) {
      walls.push_back(condition.piece);
    }
    last = &condition;
  }
  return walls;
}

std::vector<std::vector<Rim>> rims_of(const Outline& outline, std::span<const Piece> walls) {
  std::vector<std::vector<Rim>> rims(outline.sides.size());
  const double total = measure(walls);
  for (size_t index = 0; index < walls.size(); ++index) {
    const Piece& wall = walls[index];
    if (wall.measure() == 0) continue;
    const problem::Points points = wall.sample(
        static_cast<int>(std::max(least_piece_points, boundary_points * wall.measure() / total)),
        0);
    Expr divergence;
    for (const int axis : outline.space)
      divergence = divergence + expr::derivative(wall.normal()[axis], axis);
    const std::vector<double> curvatures = expr::evaluate(divergence, points.list());
    for (const double outward : {1.0, -1.0}) {
      std::vector<Point> normals(points.normals().begin(), points.normals().end());
      std::vector<Point> behind(points.list().begin(), points.list().end());
      for (size_t i = 0; i < behind.size(); ++i) {
        for (const int axis : outline.space)
          behind[i][axis] -= probe_distance * outline.length * (normals[i][axis] *= outward);
      }
      for (size_t i = 0; const int side : outline.sides_at(behind)) {
        const bool is_concave = outward * curvatures[i] * outline.length < -probe_distance;
        if (side >= 0) rims[side].push_back({points[i], normals[i], is_concave, index});
        ++i;
      }
    }
  }
  return rims;
}

expr::Box bounds_of(const problem::Domain& side, std::span<const Rim> rim) {
  expr::Box box = side.frame().box;
  if (side.is_box()) return box;
  const problem::Points inside = side.scattered(side_points);
  for (int axis = 0; axis < side.dimension(); ++axis) {
    if (!depends_on(side.test(), axis) || inside.size() == 0) continue;
    box[axis] = {HUGE_VAL, -HUGE_VAL};
    const auto cover = [&](double x) {
      box[axis] = {std::min(box[axis].low, x), std::max(box[axis].high, x)};
    };
    for (const Point& point : inside.list()) cover(point[axis]);
    for (const Rim& each : rim) cover(each.point[axis]);
  }
  return box;
}

}  // namespace

Outline::Outline(const problem::Problem& given)
    : problem(given), boundary(given.domain.boundary()) {
  const problem::Domain& domain = problem.domain;
  const problem::Frame frame = domain.frame();
  for (const problem::Side& side : problem.interfaces.sides) {
    sides.emplace_back(std::vector(domain.begin(), domain.end()), domain.test() & side.region,
                       frame.is_space);
  }
  if (sides.empty()) sides.push_back(domain);
  bool moves = false;
  length = HUGE_VAL;
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    if (frame.is_space.at(axis)) {
      space.push_back(axis);
      length = std::min(length, domain[axis].width());
    } else {
      for (const problem::Domain& side : sides) moves = moves || depends_on(side.test(), axis);
    }
  }
  const bool has_singularities =
      !moves && (space.size() == 2 || space.size() == 3) && domain.size() <= space.size() + 1;
  const std::vector<Piece> walls = has_singularities ? walls_of(*this) : std::vector<Piece>();
  const std::vector<std::vector<Rim>> rims = rims_of(*this, walls);
  for (size_t side = 0; side < sides.size(); ++side)
    bounds.push_back(bounds_of(sides[side], rims[side]));
  if (!has_singularities) return;
  if (space.size() == 2) singularities = find_corners(*this, walls);
  for (int side = 0; side < std::ssize(sides); ++side)
    std::ranges::copy(find_poles(*this, side, rims[side]), std::back_inserter(singularities));
}

double Outline::distance(const Point& a, const Point& b) const {
  double square = 0;
  for (const int axis : space) square += (a[axis] - b[axis]) * (a[axis] - b[axis]);
  return std::sqrt(square);
}

Point Outline::moved(Point point, std::array<double, 2> direction, double step) const {
  point[space[0]] += step * direction[0];
  point[space[1]] += step * direction[1];
  return point;
}

std::vector<int> Outline::sides_at(std::span<const Point> points) const {
  std::vector<int> found = problem.interfaces.sides_of(points);
  const std::vector<bool> inside = problem.domain.contains(points);
  for (size_t i = 0; i < found.size(); ++i) {
    if (!inside[i]) found[i] = -1;
  }
  return found;
}

std::vector<Piece> Outline::pieces_of(const problem::BoundaryPart& part) const {
  if (!part.pieces.empty() || part.codimension() != 1) return part.pieces;
  std::vector<Piece> faces = boundary;
  std::erase_if(faces, [&](const Piece& piece) {
    return !piece.face() || part.site.at(piece.face()->axis) != piece.face()->value;
  });
  return faces;
}

}  // namespace reprise::solve
