#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "reprise/optim/mask.h"

namespace reprise::network {

enum class Activation { sigmoid, tanh, sin };

/// Of the arithmetic within a tile of points. Weights and longer sums are always doubles.
enum class Precision { float64, float32 };

/// Layer by layer: the matrix as [unit][input], then the biases. The output layer has no bias.
using Weights = std::vector<double>;

/// Where a layer's blocks lie among the weights.
struct Layer {
  std::size_t first, inputs, units;
  bool has_biases;

  optim::Block row(std::size_t unit) const { return {first + unit * inputs, inputs}; }
  optim::Block matrix() const { return {first, units * inputs}; }
  optim::Block biases() const { return {matrix().end(), has_biases ? units : 0}; }
  optim::Block all() const { return {first, biases().end() - first}; }
};

/// A multi-layer perceptron with one linear output for each unknown.
struct Shape {
  int inputs = 1;
  std::vector<int> hidden{10};
  int outputs = 1;
  Activation activation = Activation::sigmoid;

  /// The hidden layers count from 0, and the output layer follows them.
  Layer layer(std::size_t index) const;
  Layer output_layer() const { return layer(hidden.size()); }

  std::size_t weight_count() const { return output_layer().all().end(); }
  optim::Block all_weights() const { return {0, weight_count()}; }

  bool operator==(const Shape&) const = default;
};

/// How starting weights are drawn.
enum class Init {
  uniform,  // every weight and bias in [-1, 1]
  glorot,   // a matrix within sqrt(6 / (inputs + units)) of 0, and biases of 0
};

/// From the shape and the seed alone.
Weights random_weights(const Shape& shape, std::uint64_t seed, Init init = Init::uniform);

}  // namespace reprise::network
