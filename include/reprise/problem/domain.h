#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "reprise/problem/points.h"
#include "reprise/problem/sequence.h"

namespace reprise::problem {

/// A variable and its range.
struct Axis {
  std::string name;
  double low = 0;
  double high = 1;

  double width() const { return high - low; }
};

enum class GridKind { uniform, chebyshev, midpoints };

/// `count` rising coordinates. Only `midpoints`, the centres of equal cells, leaves out the ends.
std::vector<double> coordinates(const Axis& axis, int count, GridKind kind);

/// Term `index` of a shifted Halton sequence, which fills the unit cube evenly.
expr::Point halton(int index, int dimension);

/// Where a condition holds: the face, edge or point on which some variables have fixed values.
struct BoundaryPart {
  expr::Site site{};

  bool fixes(int axis) const { return site[axis].has_value(); }

  /// 1 for a face, 2 where two faces meet, and so on.
  int codimension() const;
};

/// Where a problem's equations hold. As a range, it is the axes of its bounding box. Whatever
/// depends on the shape within those bounds goes through the members below them.
class Domain {
 public:
  Domain() = default;
  explicit Domain(std::vector<Axis> axes) : axes_(std::move(axes)) {}

  int dimension() const { return static_cast<int>(axes_.size()); }
  std::size_t size() const { return axes_.size(); }
  const Axis& operator[](std::size_t axis) const { return axes_[axis]; }
  auto begin() const { return axes_.begin(); }
  auto end() const { return axes_.end(); }

  /// The part of the domain in which one variable lies between two values, given in any order.
  Domain slice(int axis, double from, double to) const;

  /// To the nearest part of the boundary, in widths of the bounding box; negative outside.
  double distance(const expr::Point& point) const;

  /// Whether the point is inside or on the boundary, but for rounding.
  bool contains(const expr::Point& point) const { return distance(point) >= -rounding; }

  /// Why a point is not contained: "x = 2 is outside the domain, where 0 <= x <= 1".
  std::string why_outside(const expr::Point& point) const;

  /// A variable's value, or the end of its range if only rounding parts them; nothing if outside.
  std::optional<double> snapped(int axis, double value) const;

  /// Whether several parts of the boundary meet at the point.
  bool is_corner(const expr::Point& point) const;

  /// A point further inside, by about so many widths, and along no diagonal.
  expr::Point moved_inwards(expr::Point point, double step) const;

  /// The points of a grid with so many coordinates on each axis.
  Points grid(std::span<const int> counts, GridKind kind) const;

  /// Points spread evenly inside, on no face and no grid, so that no wave vanishes on all.
  /// They are terms of one sequence, from `first` on.
  Points scattered(int count, int first = 0) const;

  /// Points on a part of the boundary, or inside if that fixes nothing, spread as those of the
  /// sequence are. The sequence has the dimension of the part.
  Points sample(const BoundaryPart& part, int count, const UnitSequence& next) const;

 private:
  static constexpr double rounding = 1e-12;  // in widths

  std::vector<Axis> axes_;
};

}  // namespace reprise::problem
