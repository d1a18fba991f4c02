#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "reprise/problem/piece.h"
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

/// Where a condition holds.
struct BoundaryPart {
  /// The variables that the condition's fields hold, as in u(0, y). Without pieces, the part is all
  /// of the domain that has those values: a face, an edge, a point or a cut through the inside.
  expr::Site site{};

  /// Empty if the problem `is_box`. Otherwise the part is these, unless the site is no face. They
  /// do not overlap, and lack what an earlier condition on the same quantity has taken.
  std::vector<Piece> pieces{};

  bool fixes(int axis) const { return site[axis].has_value(); }

  /// 1 for a face, 2 where two faces meet, and so on.
  int codimension() const;
};

std::uint64_t fingerprint(const BoundaryPart& part);

/// Whole numbers that add up to `total`, in proportion to the sizes as far as none falls below its
/// least part of the total.
std::vector<int> shares(std::span<const double> sizes, std::span<const double> least_parts,
                        int total);

/// Where a problem's equations hold. As a range, it is the axes of its bounding box. Whatever
/// depends on the shape within those bounds goes through the members below them.
class Domain {
 public:
  Domain() = default;
  explicit Domain(std::vector<Axis> axes) : axes_(std::move(axes)) {}

  /// The points of a box that pass a test, which may be none. See Frame for `is_space`.
  Domain(std::vector<Axis> axes, const expr::Region& test,
         const std::array<bool, expr::max_variables>& is_space);

  int dimension() const { return static_cast<int>(axes_.size()); }
  std::size_t size() const { return axes_.size(); }
  const Axis& operator[](std::size_t axis) const { return axes_[axis]; }
  auto begin() const { return axes_.begin(); }
  auto end() const { return axes_.end(); }

  /// What points of the bounding box must pass. It is everywhere if the domain is that box.
  const expr::Region& test() const;
  bool is_box() const { return test().is_everywhere(); }
  Frame frame() const;

  /// The whole boundary, without overlaps: first what it has of the box's faces, those of time too.
  std::vector<Piece> boundary() const;

  /// The part of the bounding box that the domain fills, to about a percent.
  double filled() const;

  /// The part of the domain in which one variable lies between two values, given in any order.
  Domain slice(int axis, double from, double to) const;

  /// To the nearest face of the bounding box, in its widths; negative outside.
  double distance(const expr::Point& point) const;

  /// Whether the point is inside or on the boundary, but for rounding. On a shape a call costs
  /// microseconds, so pass many points at once.
  bool contains(const expr::Point& point) const;
  std::vector<bool> contains(std::span<const expr::Point> points) const;

  /// Those of the points that it contains. A grid that loses none stays a grid.
  Points inside(const Points& points) const;

  /// Why a point is not contained: "x = 2 is outside the domain, where 0 <= x <= 1".
  std::string why_outside(const expr::Point& point) const;

  /// A variable's value, or the end of its range if only rounding parts them; nothing if outside.
  std::optional<double> snapped(int axis, double value) const;

  /// Whether several faces of the bounding box meet at the point.
  bool is_corner(const expr::Point& point) const;

  /// A point further inside the bounding box, by about so many widths, and along no diagonal.
  expr::Point moved_inwards(expr::Point point, double step) const;

  /// The points of a grid with so many coordinates on each axis, as far as they are inside.
  Points grid(std::span<const int> counts, GridKind kind) const;

  /// Points spread evenly inside, on no face and no grid, so that no wave vanishes on all.
  /// They are terms of one sequence, from `first` on.
  Points scattered(int count, int first = 0) const;

  /// Points on a part of the boundary, or inside if that fixes nothing, spread as those of the
  /// sequence are. The sequence has the dimension of the part, but at least 1. Pieces share the
  /// points by their measures, except that a small one gets a few, and give them normals.
  Points sample(const BoundaryPart& part, int count, const UnitSequence& next) const;

  /// Some points all over a part, the same on every call; none if it lies outside.
  Points landmarks(const BoundaryPart& part) const;

 private:
  static constexpr double rounding = 1e-12;  // in widths

  struct Shape;

  std::vector<Axis> axes_;
  std::shared_ptr<const Shape> shape_;  // null for a plain box
};

}  // namespace reprise::problem
