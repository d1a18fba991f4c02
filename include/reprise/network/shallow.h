#pragma once

// The kernel for many networks of one hidden layer, with one in each lane of a vector.

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "reprise/network/operator.h"
#include "reprise/network/shape.h"
#include "reprise/simd/buffer.h"

namespace reprise::network {

/// An operator whose terms have one order, applied to one output.
struct Channel {
  int output = 0;
  Operator terms;

  bool operator==(const Channel&) const = default;
};

/// Channels to be read at some points. Their values fill consecutive slots, as [point][channel].
struct DerivativeBatch {
  /// The kernel takes points in groups of so many, and may write to the slots of the whole last
  /// group.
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
class ShallowKernel {
 public:
  virtual ~ShallowKernel() = default;
  virtual std::size_t lanes() const = 0;

  /// Fills every slot of `values`.
  virtual void forward(const double* weights, double* values) = 0;

  /// The gradient of the sum of adjoint times value, at the weights of the last forward().
  virtual void backward(const double* weights, const double* adjoints, double* gradient) = 0;
};

/// Its loops are compiled for each number of inputs up to this.
inline constexpr int max_shallow_inputs = 4;

/// Whether the shallow kernel takes this shape: one hidden layer of sigmoid or tanh units.
bool is_shallow(const Shape& shape);

std::unique_ptr<ShallowKernel> make_shallow_kernel(const Shape& shape,
                                                   std::vector<DerivativeBatch> batches);

/// Backpropagation takes so many times the operations below: each product has two factors to
/// differentiate by, but no activation recurs.
inline constexpr double shallow_backward_ratio = 1.5;

/// Floating-point operations to read so many channels at a point.
inline double shallow_operations(const Shape& shape, std::size_t channels) {
  constexpr double activation = 8, multiply_add = 2;
  return channels == 0 ? 0 : shape.hidden[0] * (activation + multiply_add * double(channels));
}

}  // namespace reprise::network
