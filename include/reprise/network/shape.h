#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace reprise::network {

enum class Activation { sigmoid, tanh, sin };

/// Layer by layer: the matrix as [unit][input], then the biases. The output layer has no bias.
using Weights = std::vector<double>;

/// A multi-layer perceptron with one linear output for each unknown.
struct Shape {
  int inputs = 1;
  std::vector<int> hidden{10};
  int outputs = 1;
  Activation activation = Activation::sigmoid;

  std::size_t weight_count() const;

  /// Where the output layer's matrix starts; it runs to the end of the weights.
  std::size_t output_layer() const { return weight_count() - std::size_t(outputs) * hidden.back(); }

  bool operator==(const Shape&) const = default;
};

/// Uniform in [-1, 1], from the seed and the number of weights alone.
Weights random_weights(const Shape& shape, std::uint64_t seed);

}  // namespace reprise::network
