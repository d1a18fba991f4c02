#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "reprise/expr/expression.h"
#include "reprise/network/shape.h"
#include "reprise/simd/buffer.h"

namespace reprise::network {

/// A derivative by the network's inputs, times a factor. That of the value itself is 1.
struct Partial {
  expr::Orders orders{};
  double factor = 1;

  bool operator==(const Partial&) const = default;
};

/// A sum of terms of one total order, such as a Laplacian. It costs little more than one of them.
using Operator = std::vector<Partial>;

inline int order_of(const Operator& terms) { return expr::total(terms.front().orders); }

/// An operator applied to one output.
struct Channel {
  int output = 0;
  Operator terms;

  bool operator==(const Channel&) const = default;
};

/// Channels to be read at some points. Their values fill consecutive slots, as [point][channel].
struct DerivativeBatch {
  /// Kernels take points in groups of so many, and may write to the slots of the whole last group.
  static constexpr std::size_t group = 4;

  std::vector<expr::Point> points;
  std::vector<Channel> channels;
  std::size_t trained = 0;  // the first so many channels have adjoints
  std::size_t first_slot = 0;

  std::size_t slot(std::size_t point, std::size_t channel) const {
    return first_slot + point * channels.size() + channel;
  }
  std::size_t end_slot() const { return slot(simd::round_up(points.size(), group), 0); }
};

/// Reads a network at some batches, and carries derivatives back to its weights. It serves lanes()
/// independent networks at once: every array has the lane as its last index.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual std::size_t lanes() const = 0;

  /// Fills every slot of `values`.
  virtual void forward(const double* weights, double* values) = 0;

  /// The gradient of the sum of adjoint times value, at the weights of the last forward().
  virtual void backward(const double* weights, const double* adjoints, double* gradient) = 0;
};

/// The kernel for any shape. It has one lane, and spreads a layer's units over the vector.
class LayeredKernel : public Kernel {
 public:
  /// For each of some points of a batch, adds to a row of `jacobian` the gradient of the sum of
  /// seed times value. The seeds are [point][channel], and the rows start at `first_row`.
  virtual void add_jacobian(const double* weights, std::size_t batch,
                            std::span<const std::uint32_t> points, const double* seeds,
                            const optim::Mask& columns, simd::Matrix& jacobian,
                            std::size_t first_row) = 0;
};

std::unique_ptr<LayeredKernel> make_layered_kernel(const Shape& shape,
                                                   std::vector<DerivativeBatch> batches);

/// Whether the shallow kernel takes this shape: one hidden layer of sigmoid or tanh units.
bool is_shallow(const Shape& shape);

/// The fast kernel for many networks of such a shape, with one in each lane of the vector.
std::unique_ptr<Kernel> make_shallow_kernel(const Shape& shape,
                                            std::vector<DerivativeBatch> batches);

/// Floating-point operations to read the batches once, and to go back through the trained ones.
double forward_operations(const Shape& shape, std::span<const DerivativeBatch> batches);
double backward_operations(const Shape& shape, std::span<const DerivativeBatch> batches);

}  // namespace reprise::network
