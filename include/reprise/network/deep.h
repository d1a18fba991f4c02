#pragma once

// The kernel for one network of any shape, with points in the lanes of a vector. A tile of points
// goes forward through the layers, to the caller for its residuals, and back, while it is in cache.
// It carries a jet: the value of each unit, and a few linear operators applied to it.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "reprise/network/operator.h"
#include "reprise/network/shape.h"
#include "reprise/simd/buffer.h"

namespace reprise::network {

/// An operator that passes through the layers as one number a unit, whatever orders it mixes.
struct Component {
  Operator terms;

  /// Multiplies its values, in double precision. That keeps physical units out of the layers.
  double unit = 1;

  bool operator==(const Component&) const = default;
};

/// Points at which one jet is wanted. Channel c * outputs + k is component c of output k.
struct JetBatch {
  std::vector<expr::Point> points;

  /// From the value on. Every lower derivative of a term comes before it, as a component of its
  /// own.
  std::vector<Component> components;

  std::vector<std::vector<double>> coefficients{};  // of the terms, as [coefficient][point]
};

/// Consecutive points of a batch. Its arrays are [channel][point], `stride` doubles a channel.
struct Tile {
  std::size_t batch, first, count;
  std::size_t thread, stride;
  const double* values;
  double* adjoints;  // zeros to add to, or null if there is no backpropagation
};

/// No bit of any result depends on the width of the vectors or on the number of threads.
class DeepKernel {
 public:
  using Visit = std::function<void(const Tile&)>;

  DeepKernel(const Shape& shape, Precision precision, std::vector<JetBatch> batches);
  ~DeepKernel();

  /// For the calls that follow, during which they must stay. Sets the gradient to 0.
  void set_weights(const double* weights);

  /// Shows `visit` each tile of some batches, on several threads at once. Given a mask, it adds to
  /// the gradient that of the sum of adjoint times value, and spends nothing on other layers.
  void run(std::span<const std::size_t> batches, const Visit& visit,
           const optim::Mask* trained = nullptr);

  void get_gradient(double* gradient) const;

  /// For each of some points of a batch, adds to a row of `jacobian` the gradient of the sum of
  /// seed times value. The seeds are [channel][row], and empty for a channel that has none.
  void add_jacobian(std::size_t batch, std::span<const std::uint32_t> points,
                    std::span<const std::vector<double>> seeds, const optim::Mask& columns,
                    simd::Matrix& jacobian, std::size_t first_row);

  /// Floating-point operations to read a batch once, and to backpropagate to some weights.
  double forward_operations(std::size_t batch) const;
  double backward_operations(std::size_t batch, const optim::Mask& trained) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reprise::network
