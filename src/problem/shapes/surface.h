#pragma once

#include <cstdint>
#include <vector>

#include "problem/shapes/cover.h"

namespace reprise::problem {

/// A step along a line, with a formula's values at its ends.
struct Bracket {
  expr::Point point;
  double a, b, at_a, at_b;
  double area;
  double first_rise;  // the larger size of the level at the ends of the whole step
};

/// The zeros of a level within a region, found along lines parallel to the axes. By Crofton's
/// formula, weighing each crossing of a line along axis k by |n_k| measures the area, whatever the
/// slope, and a line that only grazes the surface counts for nothing.
class Surface {
 public:
  /// `normal` has a formula for each axis. See Cover for `fineness`.
  Surface(const Frame& frame, expr::Expr level, expr::Region where, std::vector<expr::Expr> normal,
          double fineness);

  const Cover& cover() const { return cover_; }
  double measure() const { return measure_; }

  /// The first coordinate of the sequence chooses among many crossings, and the others give the
  /// variables on which the surface does not depend.
  std::vector<expr::Point> sample(int count, const UnitSequence& next) const;

 private:
  struct Crossings {
    std::vector<expr::Point> points;
    std::vector<double> areas;  // that each stands for
    double paired_area = 0;     // of those that come in pairs within one step
  };

  /// Of about so many lines.
  Crossings crossings(std::size_t lines, std::uint64_t key) const;
  void add_crossings(int axis, std::size_t lines_per_cell, std::uint64_t key, Crossings& to) const;

  /// The steps at whose ends the level has one sign, and between them the other, as across a thin
  /// wall whose two sides are one level. Each is cut in two where the level turns.
  std::vector<Bracket> split_at_turns(int axis, std::vector<Bracket> steps) const;

  void keep_roots(int axis, std::vector<Bracket> brackets, Crossings& to) const;

  /// Puts near points near each other, so that even steps through them are even on the surface.
  void arrange(const std::vector<expr::Point>& points, std::span<std::size_t> order) const;

  Frame frame_;
  expr::Expr level_;
  expr::Region where_;
  std::vector<expr::Expr> normal_;
  Cover cover_;
  std::vector<int> line_axes_, varying_axes_, free_axes_;
  bool seeks_pairs_ = false;
  double measure_ = 0;
  double yield_ = 1;  // crossings a line
};

}  // namespace reprise::problem
