#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "network/jet_passes.h"
#include "reprise/network/deep.h"

namespace reprise::network {

/// A panel holds one component of a layer's units at a group of points, as [unit][point]. Its rows
/// are four of the widest vectors: with six of them, a product fills the registers.
inline constexpr std::size_t row_bytes = 4 * simd::max_lanes * sizeof(double);

constexpr std::size_t group_points(Precision precision) {
  return row_bytes / (precision == Precision::float32 ? sizeof(float) : sizeof(double));
}

/// A packed gradient has so many entries more than there are weights, and they stay 0.
inline constexpr std::size_t packed_padding = 32;

/// Those of the hidden layers, and then of any Fourier features.
std::vector<JetPasses> passes_for(const Shape& shape, const JetBatch& batch);

/// One thread's way through the layers for a tile of points, in one precision and instruction set.
/// Values and adjoints are [channel][point], `stride` doubles a channel, for whole groups.
class Sweep {
 public:
  virtual ~Sweep() = default;

  virtual void set_weights(const double* weights) = 0;

  /// Given a mask, it prepares for backpropagation to those weights.
  virtual void forward(const JetBatch& batch, std::span<const JetPasses> passes,
                       std::span<const std::uint32_t> points, const optim::Mask* trained,
                       double* values, std::size_t stride) = 0;

  /// These follow a forward() with a mask. A gradient is packed as suits the instruction set, and
  /// a Jacobian is for one group.
  virtual void add_gradient(const double* adjoints, std::size_t stride, double* packed) = 0;
  virtual void add_jacobian(const double* adjoints, std::size_t stride, simd::Matrix& jacobian,
                            std::size_t first_row) = 0;

  virtual void unpack(const double* packed, double* gradient) const = 0;
};

std::unique_ptr<Sweep> make_sweep(const Shape& shape, Precision precision);

}  // namespace reprise::network
