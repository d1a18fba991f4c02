#include "solve/shapes/cell_tree.h"

#include <cmath>

namespace reprise::solve {
namespace {

constexpr int deepest_level = 22;

using Index = std::array<int, CellTree::most_variables>;

/// Calls `use` with each index from 0 up to the counts, which are 0 beyond the variables.
template <typename Use>
void for_each_index(const Index& counts, const Use& use) {
  for (int i = 0; i < counts[0]; ++i) {
    for (int j = 0; j < std::max(counts[1], 1); ++j) {
      for (int k = 0; k < std::max(counts[2], 1); ++k) use(Index{i, j, k});
    }
  }
}

}  // namespace

CellTree::CellTree(int dimension, const expr::Box& box, const expr::Point& widths, int margin)
    : dimension_(dimension), widths_(widths) {
  Index counts{};
  for (int axis = 0; axis < dimension; ++axis) {
    counts[axis] =
        static_cast<int>(std::ceil(box[axis].width() / widths[axis] - 1e-9)) + 2 * margin;
    origin_[axis] = box[axis].middle() - counts[axis] * widths[axis] / 2;
  }
  for_each_index(counts, [&](const Index& index) { leaves_.insert({0, index}); });
}

expr::Box CellTree::box_of(const Cell& cell, double factor) const {
  expr::Box box;
  for (int axis = 0; axis < dimension_; ++axis) {
    const double width = std::ldexp(widths_[axis], -cell.level);
    const double centre = origin_[axis] + (cell.index[axis] + 0.5) * width;
    box[axis] = {centre - factor * width / 2, centre + factor * width / 2};
  }
  return box;
}

CellTree::Cell CellTree::leaf_at(const expr::Point& point) const {
  for (Cell cell;; ++cell.level) {
    for (int axis = 0; axis < dimension_; ++axis) {
      cell.index[axis] =
          static_cast<int>(std::ldexp((point[axis] - origin_[axis]) / widths_[axis], cell.level));
    }
    if (cell.level == deepest_level || leaves_.contains(cell)) return cell;
  }
}

void CellTree::split(const Cell& cell) {
  if (cell.level == deepest_level || leaves_.erase(cell) == 0) return;
  Index two{};
  std::fill_n(two.begin(), dimension_, 2);
  for_each_index(two, [&](const Index& corner) {
    Cell child{cell.level + 1}, coarser{cell.level - 1};
    for (int axis = 0; axis < dimension_; ++axis) {
      child.index[axis] = 2 * cell.index[axis] + corner[axis];
      coarser.index[axis] = (cell.index[axis] + 2 * corner[axis] - 1) >> 1;
    }
    leaves_.insert(child);
    // A neighbour's parent is that of a diagonal one along some axes, and this cell's along others.
    for_each_index(two, [&](const Index& own) {
      Cell neighbour = coarser;
      for (int axis = 0; axis < dimension_; ++axis) {
        if (own[axis] == 1) neighbour.index[axis] = cell.index[axis] >> 1;
      }
      split(neighbour);
    });
  });
}

}  // namespace reprise::solve
