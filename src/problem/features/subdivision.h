#pragma once

#include <vector>

#include "reprise/expr/region_bounds.h"
#include "reprise/problem/domain.h"

namespace reprise::problem {

/// Cells on each of which a few samples show a function, and what is left: see Features.
struct Subdivision {
  std::vector<expr::Box> cells;
  double unresolved = 0;
  expr::Point unresolved_at{};
};

/// False if the piece surely does not pass through the cell.
bool may_meet(const Piece& piece, const expr::Box& cell, expr::RegionBounds& bounds);

/// Starts from the cells between some breaks, and halves the one that could hide most of the
/// function's integral, until none could hide more than rounding does or there are too many.
/// Cells that only crowd toward a singularity are given as the one that they were cut from.
/// Given a piece of a boundary, it keeps only the cells that meet it, and integrates over it.
Subdivision subdivide(const Domain& domain, const expr::Expr& function,
                      const std::vector<std::vector<double>>& breaks, const Piece* piece);

}  // namespace reprise::problem
