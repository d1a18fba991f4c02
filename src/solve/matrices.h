#pragma once

#include <span>
#include <vector>

#include "reprise/simd/buffer.h"

namespace reprise::solve {

/// The matrix times a number.
simd::Matrix scaled(const simd::Matrix& matrix, double factor);

/// A = sum over k of value_k left_k right_k', for a small square matrix with its columns multiplied
/// by some factors. The values fall.
struct SingularPart {
  double value;
  std::vector<double> left, right;
};
std::vector<SingularPart> singular_parts(const simd::Matrix& matrix,
                                         std::span<const double> factors);

/// The length of each column.
std::vector<double> column_norms(const simd::Matrix& matrix);

}  // namespace reprise::solve
