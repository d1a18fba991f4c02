#include "solve/shapes/outline.h"

#include <algorithm>
#include <cmath>
#include <map>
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

// These constants are empirical. Lengths are relative to the outline's.

/// The points that stand for the whole boundary, for the least piece of it, and for a side.
constexpr double boundary_points = 1500, least_piece_points = 96;
constexpr int side_points = 512;

/// A corner is looked at in so many directions from so near, and its cut is followed in steps that
/// grow by the last.
constexpr int corner_directions = 720;
constexpr double corner_probe = 1e-6, cut_step = 1.02;

/// A pole is redundant within this part of its radius from another.
constexpr double pole_spacing = 0.7;

/// Toward a sharp end of a hole the circles shrink without end. The corner's terms serve there.
constexpr double least_pole_ratio = 0.03;
constexpr size_t most_poles = 96;

/// A wall reflects a pole that is nearer than the first, and faces it within the second cosine.
constexpr double nearest_mirror = 0.3, square_on = 0.95;

/// A point of a side's boundary.
struct Rim {
  Point point, normal;  // which points out of the side
  bool is_concave;
  size_t piece;
};

/// Of each point; -1 outside the domain.
std::vector<int> sides_at(const problem::Problem& problem, std::span<const Point> points) {
  std::vector<int> sides = problem.interfaces.sides_of(points);
  const std::vector<bool> inside = problem.domain.contains(points);
  for (size_t i = 0; i < sides.size(); ++i) {
    if (!inside[i]) sides[i] = -1;
  }
  return sides;
}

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
  const int dimension = outline.problem.dimension();
  const double total = measure(walls);
  for (size_t index = 0; index < walls.size(); ++index) {
    const Piece& wall = walls[index];
    if (wall.measure() == 0) continue;
    const problem::Points points = wall.sample(
        static_cast<int>(std::max(least_piece_points, boundary_points * wall.measure() / total)),
        problem::sobol_sequence(std::max(1, dimension - 1), 0));
    Expr divergence;
    for (const int axis : outline.space)
      divergence = divergence + expr::derivative(wall.normal()[axis], axis);
    const std::vector<double> curvatures = expr::evaluate(divergence, points.list());
    for (const double outward : {1.0, -1.0}) {
      std::vector<Point> normals(points.normals().begin(), points.normals().end());
      std::vector<Point> behind(points.list().begin(), points.list().end());
      for (size_t i = 0; i < behind.size(); ++i) {
        for (const int axis : outline.space)
          behind[i][axis] -= corner_probe * outline.length * (normals[i][axis] *= outward);
      }
      for (size_t i = 0; const int side : sides_at(outline.problem, behind)) {
        const bool is_concave = outward * curvatures[i] * outline.length < -corner_probe;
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
        return outline.distance(known, end) < corner_probe * outline.length;
      };
      if (std::ranges::none_of(points, is_same)) points.push_back(end);
    }
  }
  return points;
}

Point moved(const Outline& outline, Point point, std::array<double, 2> direction, double length) {
  point[outline.space[0]] += length * direction[0];
  point[outline.space[1]] += length * direction[1];
  return point;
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
  for (double length = corner_probe * outline.length; length < diagonal; length *= cut_step)
    path.push_back(moved(outline, corner.at, corner.cut, length));
  const std::vector<int> sides = sides_at(outline.problem, path);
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
    around[step] = moved(outline, point, direction_at(step), corner_probe * outline.length);
  const std::vector<int> sides = sides_at(outline.problem, around);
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

/// The largest ball outside a side that touches it at one point of its rim.
Singularity ball_at(const Outline& outline, const Rim& touching, std::span<const Rim> rim) {
  Singularity ball{touching.point, 0, HUGE_VAL};
  for (const Rim& other : rim) {
    double square = 0, height = 0;
    for (const int axis : outline.space) {
      const double offset = other.point[axis] - touching.point[axis];
      square += offset * offset;
      height += offset * touching.normal[axis];
    }
    // Between very near points the height is rounding.
    if (height > 1e-10 * outline.length) ball.radius = std::min(ball.radius, square / (2 * height));
  }
  for (const int axis : outline.space) ball.at[axis] += ball.radius * touching.normal[axis];
  return ball;
}

/// The centres of such balls along concave walls, and the ends of cuts.
std::vector<Singularity> pole_candidates(const Outline& outline, int side,
                                         std::span<const Rim> rim) {
  std::vector<Singularity> poles;
  for (auto first = rim.begin(); first != rim.end();) {
    const auto end =
        std::find_if(first, rim.end(), [&](const Rim& r) { return r.piece != first->piece; });
    std::vector<Singularity> balls;
    for (; first != end; ++first) {
      if (first->is_concave) balls.push_back(ball_at(outline, *first, rim));
    }
    std::erase_if(balls, [&](const Singularity& ball) { return !(ball.radius < outline.length); });
    if (balls.empty()) continue;
    const double largest = std::ranges::max(balls, {}, &Singularity::radius).radius;
    std::ranges::copy_if(balls, std::back_inserter(poles), [&](const Singularity& ball) {
      return ball.radius > least_pole_ratio * largest;
    });
  }
  for (const Singularity& corner : outline.singularities) {
    if (!corner.is_corner() || corner.side != side || std::isinf(corner.cut_length)) continue;
    Singularity& pole = poles.emplace_back(Singularity{
        moved(outline, corner.at, corner.cut, corner.cut_length), 0, corner.cut_length});
    for (const Rim& each : rim)
      pole.radius = std::min(pole.radius, outline.distance(each.point, pole.at));
  }
  std::ranges::stable_sort(poles, std::greater(), &Singularity::radius);
  return poles;
}

/// A wall that is near a pole reflects it.
std::vector<Singularity> images_of(const Outline& outline, const Singularity& pole,
                                   std::span<const Rim> rim) {
  std::map<size_t, const Rim*> nearest;  // by piece
  for (const Rim& each : rim) {
    const Rim*& known = nearest.try_emplace(each.piece, &each).first->second;
    if (outline.distance(each.point, pole.at) < outline.distance(known->point, pole.at))
      known = &each;
  }
  std::vector<Singularity> images;
  for (const auto& [piece, mirror] : nearest) {
    double height = 0;
    for (const int axis : outline.space)
      height += (mirror->point[axis] - pole.at[axis]) * mirror->normal[axis];
    if (mirror->is_concave || height > nearest_mirror * outline.length ||
        height < square_on * outline.distance(mirror->point, pole.at)) {
      continue;
    }
    Singularity& image = images.emplace_back(Singularity{pole.at, pole.side, height});
    for (const int axis : outline.space) image.at[axis] += 2 * height * mirror->normal[axis];
    for (const Rim& each : rim)
      image.radius = std::min(image.radius, outline.distance(each.point, image.at));
    if (image.radius < height / 2) images.pop_back();
  }
  return images;
}

void add_poles(Outline& outline, int side, std::span<const Rim> rim) {
  std::vector<Singularity> poles;
  const auto add = [&](Singularity pole) {
    pole.side = side;
    const auto covers = [&](const Singularity& other) {
      return outline.distance(other.at, pole.at) < pole_spacing * pole.radius;
    };
    // Between the rim's points, a ball may have slipped into the side.
    if (poles.size() < most_poles && std::ranges::none_of(poles, covers) &&
        !outline.sides[side].contains(pole.at)) {
      poles.push_back(pole);
    }
  };
  std::ranges::for_each(pole_candidates(outline, side, rim), add);
  for (const Singularity& pole : std::vector(poles))
    std::ranges::for_each(images_of(outline, pole, rim), add);
  outline.singularities.insert(outline.singularities.end(), poles.begin(), poles.end());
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
  if (space.size() == 2) {
    for (const Point& point : corner_points(*this, walls)) add_corners(*this, point, singularities);
  }
  for (int side = 0; side < std::ssize(sides); ++side) add_poles(*this, side, rims[side]);
}

double Outline::distance(const Point& a, const Point& b) const {
  double square = 0;
  for (const int axis : space) square += (a[axis] - b[axis]) * (a[axis] - b[axis]);
  return std::sqrt(square);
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
