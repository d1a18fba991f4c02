#include "reprise/simd/normal.h"

#include <algorithm>
#include <utility>

#include "reprise/simd/linear.h"

namespace reprise::simd {
namespace {

Matrix transpose(const Matrix& matrix) {
  Matrix result(matrix.columns(), matrix.rows());
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    for (std::size_t j = 0; j < matrix.columns(); ++j) result[j][i] = matrix[i][j];
  }
  return result;
}

}  // namespace

NormalEquations::NormalEquations(const Matrix& a, std::span<const double> b)
    : a_(a),
      wide_(a.rows() < a.columns()),
      normal_(wide_ ? gram(transpose(a)) : gram(a)),
      right_side_(wide_ ? std::vector(b.begin(), b.end()) : transposed_times(a, b)) {}

double NormalEquations::largest_diagonal() const {
  double largest = 0;
  for (std::size_t i = 0; i < normal_.rows(); ++i) largest = std::max(largest, normal_[i][i]);
  return largest;
}

std::optional<std::vector<double>> NormalEquations::solve(double damping) const {
  Matrix damped = normal_;
  for (std::size_t i = 0; i < damped.rows(); ++i) damped[i][i] += damping;
  const std::optional<Cholesky> factor = Cholesky::factor(std::move(damped));
  if (!factor) return std::nullopt;
  std::vector<double> solution = factor->solve(right_side_);
  if (wide_) return transposed_times(a_, solution);
  return solution;
}

}  // namespace reprise::simd
