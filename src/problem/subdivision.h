#pragma once

#include <vector>

#include "reprise/expr/interval.h"
#include "reprise/problem/domain.h"

namespace reprise::problem {

/// Cells on each of which a few samples show a function, and what is left: see Features.
struct Subdivision {
  std::vector<expr::Box> cells;
  double unresolved = 0;
  expr::Point unresolved_at{};
};

/// Starts from the cells between some breaks, and halves the one that could hide most of the
/// function's integral, until none could hide more than rounding does or there are too many.
/// Cells that only crowd toward a singularity are given as the one that they were cut from.
Subdivision subdivide(const Domain& domain, const expr::Expr& function,
                      const std::vector<std::vector<double>>& breaks);

}  // namespace reprise::problem
