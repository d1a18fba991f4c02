#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "reprise/expr/expression.h"

namespace reprise::network {

/// A derivative by the network's inputs, times a factor. That of the value itself is 1.
struct Partial {
  expr::Orders orders{};
  double factor = 1;

  /// For the deep kernel: which of its batch's coefficients also multiplies it, or -1.
  int coefficient = -1;

  bool operator==(const Partial&) const = default;
};

/// A sum of derivatives, such as a Laplacian. It costs little more than one of them.
using Operator = std::vector<Partial>;

inline int order_of(const Operator& terms) {
  int order = 0;
  for (const Partial& term : terms) order = std::max(order, expr::total(term.orders));
  return order;
}

/// A derivative passes through a layer only together with all below it. In the set's order, each
/// follows its lower ones.
inline void add_lower_derivatives(const expr::Orders& orders, std::set<expr::Orders>& all) {
  for (int axis = 0; axis < expr::max_variables; ++axis) {
    expr::Orders lower = orders;
    if (lower[axis]-- > 0 && all.insert(lower).second) add_lower_derivatives(lower, all);
  }
}

}  // namespace reprise::network
