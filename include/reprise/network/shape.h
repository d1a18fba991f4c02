#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "reprise/optim/mask.h"

namespace reprise::network {

/// The last two are radial: exp(-q) and sqrt(1 + q), where q = |x - centre|^2 / width^2. They are
/// for one hidden layer, whose rows are the centres and whose biases are the widths.
enum class Activation { sigmoid, tanh, sin, gaussian, multiquadric };

constexpr bool is_radial(Activation activation) { return activation >= Activation::gaussian; }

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

/// Sines and cosines of the inputs, at `count` normally distributed frequencies with a standard
/// deviation of `scale` (Tancik et al., 2020).
struct FourierFeatures {
  int count = 0;
  double scale = 1;

  bool operator==(const FourierFeatures&) const = default;
};

/// A multi-layer perceptron with one linear output for each unknown.
struct Shape {
  int inputs = 1;
  std::vector<int> hidden{10};
  int outputs = 1;
  Activation activation = Activation::sigmoid;
  FourierFeatures fourier{};

  /// Fitted constants. Their weights follow the network's, and no kernel reads them.
  int constants = 0;

  /// The Fourier features come first among the weights, as sin units that are never trained: the
  /// sines, and then the same with a phase of pi / 2. Without any, this layer is empty.
  Layer features() const { return {0, std::size_t(inputs), 2 * std::size_t(fourier.count), true}; }

  /// The hidden layers count from 0, and the output layer follows them.
  Layer layer(std::size_t index) const;
  Layer input_layer() const { return fourier.count > 0 ? features() : layer(0); }
  Layer output_layer() const { return layer(hidden.size()); }

  optim::Block fitted() const { return {output_layer().all().end(), std::size_t(constants)}; }

  std::size_t weight_count() const { return fitted().end(); }
  optim::Block all_weights() const { return {0, weight_count()}; }

  bool operator==(const Shape&) const = default;
};

/// How starting weights are drawn.
enum class Init {
  uniform,  // every weight and bias in [-1, 1]
  glorot,   // a matrix within sqrt(6 / (inputs + units)) of 0, and biases of 0
};

/// From the shape and the seed alone. Radial units are spread over [-1, 1] along each axis, and
/// constants start at 0.
Weights random_weights(const Shape& shape, std::uint64_t seed, Init init = Init::uniform);

}  // namespace reprise::network
