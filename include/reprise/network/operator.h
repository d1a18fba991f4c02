#pragma once

#include <algorithm>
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

}  // namespace reprise::network
