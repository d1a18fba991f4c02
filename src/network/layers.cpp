#include "network/layers.h"

#include <algorithm>

#include "reprise/simd/product.h"

namespace reprise::network {

void PaddedLayer::load(const double* weights) {
  weights += first_weight;
  for (std::size_t unit = 0; unit < units; ++unit, weights += inputs) {
    std::copy_n(weights, inputs, by_unit[unit]);
    for (std::size_t input = 0; input < inputs; ++input) by_input[input][unit] = weights[input];
  }
  if (has_bias) std::copy_n(weights, units, by_input[inputs]);
}

void PaddedLayer::add_gradient_to(double* gradient) const {
  gradient += first_weight;
  if (gradient_by_unit()) {
    for (std::size_t unit = 0; unit < units; ++unit) {
      simd::add_scaled(inputs, 1, matrix_gradient[unit], gradient + unit * inputs);
    }
  } else {
    for (std::size_t input = 0; input < inputs; ++input) {
      const double* row = matrix_gradient[input];
      for (std::size_t unit = 0; unit < units; ++unit) gradient[unit * inputs + input] += row[unit];
    }
  }
  if (has_bias) simd::add_scaled(units, 1, bias_gradient[0], gradient + units * inputs);
}

std::vector<PaddedLayer> make_layers(const Shape& shape) {
  std::vector<PaddedLayer> layers;
  for (std::size_t index = 0; index <= shape.hidden.size(); ++index) {
    const auto [first_weight, inputs, units, has_biases] = shape.layer(index);
    layers.push_back({inputs, units, first_weight, has_biases, simd::Matrix(units, inputs),
                      simd::Matrix(inputs + 1, units),
                      simd::Matrix(std::min(inputs, units), std::max(inputs, units)),
                      simd::Matrix(1, units)});
  }
  return layers;
}

}  // namespace reprise::network
