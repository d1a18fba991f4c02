#pragma once

// A network with fixed weights, as a function of points. Nothing is kept for backpropagation.

#include <cstddef>
#include <functional>
#include <span>

#include "reprise/expr/expression.h"
#include "reprise/network/shape.h"

namespace reprise::network {

using InputColumns = std::span<const double* const>;
using OutputColumns = std::span<double* const>;

/// Reads `count` numbers from each input column, and writes as many to each output column. A row's
/// bits depend on no other row. It starts no threads, and each thread needs a copy of its own.
using ColumnFunction = std::function<void(std::size_t count, InputColumns, OutputColumns)>;

/// A derivative of one output by the network's inputs, times a factor.
struct Derivative {
  int output = 0;
  expr::Orders orders{};
  double factor = 1;
};

/// From a column for each input to one for each derivative. It keeps a copy of the weights.
ColumnFunction forward_function(const Shape& shape, Precision precision,
                                std::span<const double> weights,
                                std::span<const Derivative> derivatives);

}  // namespace reprise::network
