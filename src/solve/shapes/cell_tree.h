#pragma once

#include <array>
#include <compare>
#include <set>

#include "reprise/expr/interval.h"

namespace reprise::solve {

/// A quadtree, or its like in one or three variables, over a box and a margin around it.
/// Neighbouring leaves differ by at most one level.
class CellTree {
 public:
  static constexpr int most_variables = 3;

  struct Cell {
    int level = 0;
    std::array<int, most_variables> index{};

    auto operator<=>(const Cell&) const = default;
  };

  /// The cells of level 0 have the given widths, and reach `margin` cells beyond the box.
  CellTree(int dimension, const expr::Box& box, const expr::Point& widths, int margin);

  const std::set<Cell>& leaves() const { return leaves_; }

  /// The cell, grown about its centre by a factor.
  expr::Box box_of(const Cell& cell, double factor = 1) const;

  /// Of a point in the box.
  Cell leaf_at(const expr::Point& point) const;

  /// Does nothing unless the cell is a leaf, and wider than rounding allows for.
  void split(const Cell& cell);

 private:
  int dimension_;
  expr::Point origin_{}, widths_;
  std::set<Cell> leaves_;
};

}  // namespace reprise::solve
