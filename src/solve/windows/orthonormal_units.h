#pragma once

#include <vector>

#include "reprise/simd/buffer.h"
#include "solve/fixed/units.h"

namespace reprise::solve {

/// Combinations of a hidden layer's units that are orthonormal on some points. The units themselves
/// are so nearly dependent that rounding would stop an iteration on their weights.
class OrthonormalUnits {
 public:
  /// Keeps only those units that the others do not span.
  OrthonormalUnits(const std::vector<Unit>& units, network::Activation activation,
                   const train::Model& model, const problem::Points& points);

  /// With the kept units, and an output of 0.
  const Network& network() const { return network_; }

  std::size_t size() const { return to_weights_.rows(); }

  /// A derivative of each combination, as [point][combination], times any weights of the points.
  simd::Matrix values(const expr::Orders& orders, const problem::Points& points) const;

  /// The weights of an output layer, from the factors on the combinations for each output in turn.
  std::vector<double> weights_of(std::span<const double> factors) const;

 private:
  Network network_;
  simd::Matrix to_weights_;  // upper triangular
};

}  // namespace reprise::solve
