#include "solve/matrices.h"

#include <Eigen/SVD>
#include <cmath>

namespace reprise::solve {

std::vector<SingularPart> singular_parts(const simd::Matrix& matrix,
                                         std::span<const double> factors) {
  const auto size = std::ssize(factors);
  Eigen::MatrixXd scaled(size, size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) scaled(i, j) = matrix[i][j] * factors[j];
  }
  if (size == 0 || !scaled.allFinite()) return {};
  const Eigen::JacobiSVD<Eigen::MatrixXd, Eigen::NoQRPreconditioner> svd(
      scaled, Eigen::ComputeFullU | Eigen::ComputeFullV);
  std::vector<SingularPart> parts;
  parts.reserve(size);
  for (int k = 0; k < size; ++k) {
    const double *left = &svd.matrixU()(0, k), *right = &svd.matrixV()(0, k);
    parts.push_back({svd.singularValues()[k], {left, left + size}, {right, right + size}});
  }
  return parts;
}

std::vector<double> column_norms(const simd::Matrix& matrix) {
  std::vector<double> norms(matrix.columns());
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    for (std::size_t j = 0; j < norms.size(); ++j) norms[j] += matrix[i][j] * matrix[i][j];
  }
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

}  // namespace reprise::solve
