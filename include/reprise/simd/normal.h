#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reprise/simd/buffer.h"

namespace reprise::simd {

/// Minimises |A x - b|^2 + damping |x|^2 for any number of dampings. A must outlive this.
class NormalEquations {
 public:
  NormalEquations(const Matrix& a, std::span<const double> b);

  /// The scale of a damping.
  double largest_diagonal() const;

  /// Nothing if the damped matrix is not numerically positive definite.
  std::optional<std::vector<double>> solve(double damping) const;

 private:
  const Matrix& a_;
  bool wide_;  // then A'(A A' + damping)^-1 b is the same x for less
  Matrix normal_;
  std::vector<double> right_side_;
};

}  // namespace reprise::simd
