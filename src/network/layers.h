#pragma once

#include <cstddef>
#include <vector>

#include "reprise/network/shape.h"
#include "reprise/simd/buffer.h"

namespace reprise::network {

/// A layer's weights and gradient, laid out for products with rows of whole vectors.
struct PaddedLayer {
  std::size_t inputs, units;
  std::size_t first_weight;
  bool has_bias;

  simd::Matrix by_unit;   // as [unit][input]
  simd::Matrix by_input;  // as [input][unit], with the biases as one more row

  /// Laid out with the longer side along the vectors, and the biases apart.
  simd::Matrix matrix_gradient, bias_gradient;
  bool gradient_by_unit() const { return inputs >= units; }

  void load(const double* weights);

  /// Adds the layer's gradient to its part of a flat one.
  void add_gradient_to(double* gradient) const;
};

/// The hidden layers, then the output layer.
std::vector<PaddedLayer> make_layers(const Shape& shape);

}  // namespace reprise::network
