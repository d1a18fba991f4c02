#pragma once

#include <array>
#include <span>
#include <vector>

#include "reprise/problem/problem.h"

namespace reprise::solve {

/// A point, on the boundary or beyond it, at which the solution on one side is likely not analytic.
struct Singularity {
  expr::Point at{};
  int side = 0;

  /// 0 at a corner. A pole lies in a hole or a bay, this far from the boundary.
  double radius = 0;

  /// Of a corner: the unit vector along which a branch cut leaves the side, and its length, which
  /// is infinite unless the cut would come back in.
  std::array<double, 2> cut{};
  double cut_length = 0;

  /// Of a corner, for each unknown: whether a condition gives its value there.
  std::vector<bool> is_held{};

  bool is_corner() const { return radius == 0; }
};

/// What lies beside a wall or around a corner is looked at from so near, relative to the outline's
/// length: far above rounding, and far below any detail that a network resolves.
inline constexpr double probe_distance = 1e-6;

/// What the layouts on a shape need to know of its geometry.
struct Outline {
  /// The problem must outlive this.
  explicit Outline(const problem::Problem& given);

  const problem::Problem& problem;

  std::vector<problem::Piece> boundary;

  /// The axes that measure space, and the least extent of the domain along one.
  std::vector<int> space;
  double length = 0;

  /// Each side of the interfaces, or else the whole domain, and a box that just holds it.
  std::vector<problem::Domain> sides;
  std::vector<expr::Box> bounds;

  /// Corners in two variables of space, and poles in two or three. None if the shape moves.
  std::vector<Singularity> singularities;

  /// Along the axes of space.
  double distance(const expr::Point& a, const expr::Point& b) const;

  /// A step from the point, in the plane of the first two axes of space.
  expr::Point moved(expr::Point point, std::array<double, 2> direction, double step) const;

  /// The side of each point, or -1 outside the domain.
  std::vector<int> sides_at(std::span<const expr::Point> points) const;

  /// A condition's pieces. On a box too, a face is one.
  std::vector<problem::Piece> pieces_of(const problem::BoundaryPart& part) const;
};

}  // namespace reprise::solve
