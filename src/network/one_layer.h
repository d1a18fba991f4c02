#pragma once

#include "reprise/network/forward.h"

namespace reprise::network {

/// `forward_function` for one hidden layer of sigmoid, tanh or sin units, without Fourier features.
ColumnFunction one_layer_function(const Shape& shape, Precision precision,
                                  std::span<const double> weights,
                                  std::span<const Derivative> derivatives);

}  // namespace reprise::network
