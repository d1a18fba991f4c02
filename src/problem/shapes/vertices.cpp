#include "reprise/problem/vertices.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/expr/region_bounds.h"

namespace reprise::problem {
namespace {

using expr::Expr;

/// Enough for two levels that touch, where Newton's method only halves the distance.
constexpr int most_meeting_steps = 60;

// Relative to the narrower range.
constexpr double same_vertex = 1e-6, settled_step = 1e-13, angle_radius = 1e-7;

constexpr int angle_probes = 256, angle_halvings = 24;

/// The plane of a frame's two variables of space.
class Plane {
 public:
  static std::optional<Plane> of(const Frame& frame) {
    std::vector<int> axes;
    for (int axis = 0; axis < frame.dimension; ++axis) {
      if (frame.is_space[axis]) axes.push_back(axis);
    }
    return axes.size() == 2 ? std::optional(Plane(frame, axes[0], axes[1])) : std::nullopt;
  }

  bool are_same(const expr::Point& a, const expr::Point& b) const {
    return std::hypot(a[x_] - b[x_], a[y_] - b[y_]) < same_vertex * size_;
  }

  std::vector<expr::Point> ends_of(const Piece& piece) const {
    expr::RegionBounds bounds;
    const expr::Region where = bounds.within(hold(piece.where(), site_) & box_, piece.bounds());
    std::vector<expr::Point> ends;
    const std::vector<const expr::Region*> sides = inequalities(box_);
    for (const expr::Region* limit : inequalities(where)) {
      const auto is_limit = [&](const expr::Region* each) { return each->level == limit->level; };
      const bool is_side = std::ranges::any_of(sides, is_limit);
      for (const expr::Point& point : meetings(piece, limit->level)) {
        if (std::ranges::any_of(ends, [&](auto& known) { return are_same(known, point); }))
          continue;
        if (is_side && grazes(piece, limit->level, point)) continue;
        expr::Box around = piece.bounds();
        bool is_near = true;
        for (const int axis : {x_, y_}) {
          const expr::Interval side{point[axis] - same_vertex * size_,
                                    point[axis] + same_vertex * size_};
          is_near = is_near && side.low < around[axis].high && around[axis].low < side.high;
          around[axis] = side;
        }
        const expr::Region rest = bounds.within(where, around);
        if (is_near && std::ranges::any_of(inequalities(rest), is_limit)) ends.push_back(point);
      }
    }
    return ends;
  }

  /// The part of a small circle that passes a test.
  double angle_at(const expr::Point& centre, const expr::Region& test) const {
    const expr::Region shape = box_ & hold(test, site_);
    const auto inside = [&](std::span<const double> angles) {
      std::vector<expr::Point> points(angles.size(), centre);
      for (std::size_t i = 0; i < angles.size(); ++i) {
        points[i][x_] += angle_radius * size_ * std::cos(angles[i]);
        points[i][y_] += angle_radius * size_ * std::sin(angles[i]);
      }
      return contains(shape, points);
    };
    constexpr double arc = 2 * std::numbers::pi / angle_probes;
    std::vector<double> angles(angle_probes), changes;
    for (int i = 0; i < angle_probes; ++i) angles[i] = (i + 0.5) * arc;
    const std::vector<bool> first = inside(angles);
    std::vector<bool> before;
    for (int i = 0; i < angle_probes; ++i) {
      if (first[i] == first[(i + 1) % angle_probes]) continue;
      changes.push_back(angles[i] + arc / 2);
      before.push_back(first[i]);
    }
    for (int halving = 2; halving < angle_halvings; ++halving) {
      const std::vector<bool> now = inside(changes);
      for (std::size_t i = 0; i < changes.size(); ++i)
        changes[i] += std::ldexp(now[i] == before[i] ? arc : -arc, -halving);
    }
    double angle = first[0] ? 2 * std::numbers::pi : 0;
    for (std::size_t i = 0; i < changes.size(); ++i) angle += before[i] ? changes[i] : -changes[i];
    return angle;
  }

 private:
  Plane(const Frame& frame, int x, int y)
      : x_(x), y_(y), size_(std::min(frame.box[x].width(), frame.box[y].width())) {
    for (int axis = 0; axis < frame.dimension; ++axis) {
      const auto [low, high] = frame.box[axis];
      if (axis != x && axis != y) {
        site_[axis] = low;
        continue;
      }
      box_ = box_ & expr::Region::not_above_zero(low - Expr::variable(axis)) &
             expr::Region::not_above_zero(Expr::variable(axis) - high);
    }
  }

  /// Whether a piece only touches a side of the frame, and so goes on.
  bool grazes(const Piece& piece, const Expr& side, const expr::Point& point) const {
    return std::abs(expr::evaluate(piece.normal()[side.depends_on(x_) ? y_ : x_], point)) <
           same_vertex;
  }

  /// By Newton's method, from each of the piece's landmarks.
  std::vector<expr::Point> meetings(const Piece& piece, const Expr& g) const {
    const Expr f = expr::hold(piece.level(), site_);
    const Expr fx = expr::derivative(f, x_), fy = expr::derivative(f, y_);
    const Expr gx = expr::derivative(g, x_), gy = expr::derivative(g, y_);
    const Expr determinant = fx * gy - fy * gx;
    if (determinant.is(0)) return {};
    const std::array steps{(f * gy - g * fy) / determinant, (g * fx - f * gx) / determinant};
    std::vector<expr::Point> open, met;
    for (const expr::Point& point : piece.landmarks().list()) open.push_back(held(point, site_));
    for (int step = 1; step <= most_meeting_steps && !open.empty(); ++step) {
      const std::vector<std::vector<double>> moves = expr::evaluate(steps, open);
      const double settled = size_ * (step < most_meeting_steps ? settled_step : angle_radius);
      std::size_t kept = 0;
      for (std::size_t i = 0; i < open.size(); ++i) {
        expr::Point point = open[i];
        point[x_] -= moves[0][i];
        point[y_] -= moves[1][i];
        const double length = std::hypot(moves[0][i], moves[1][i]);
        if (length <= settled) {
          met.push_back(point);
        } else if (std::isfinite(length)) {
          open[kept++] = point;
        }
      }
      open.resize(kept);
    }
    return met;
  }

  int x_, y_;
  double size_;
  expr::Site site_;
  expr::Region box_;
};

}  // namespace

std::vector<expr::Point> ends_of(const Piece& piece) {
  const std::optional<Plane> plane = Plane::of(piece.frame());
  if (!plane || piece.measure() == 0 || !piece.bounds_space()) return {};
  return plane->ends_of(piece);
}

std::vector<Vertex> vertices(const Problem& problem) {
  const std::optional<Plane> plane = Plane::of(problem.domain.frame());
  if (!plane) return {};
  std::vector<Piece> pieces = problem.domain.boundary();
  for (const Condition& condition : problem.conditions)
    pieces.insert(pieces.end(), condition.part.pieces.begin(), condition.part.pieces.end());
  std::vector<Vertex> found;
  for (const Piece& piece : pieces) {
    for (const expr::Point& end : ends_of(piece)) {
      if (std::ranges::none_of(found,
                               [&](auto& known) { return plane->are_same(known.point, end); }))
        found.push_back({end, plane->angle_at(end, problem.domain.test())});
    }
  }
  return found;
}

}  // namespace reprise::problem
