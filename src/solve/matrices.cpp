#include "solve/matrices.h"

#include <Eigen/SVD>
#include <cmath>

#include "reprise/simd/product.h"

namespace reprise::solve {

simd::Matrix scaled(const simd::Matrix& matrix, double factor) {
  simd::Matrix result(matrix.rows(), matrix.columns());
  for (std::size_t i = 0; i < matrix.rows(); ++i)
    simd::add_scaled(matrix.columns(), factor, matrix[i], result[i]);
  return result;
}

std::vector<SingularPart> singular_parts(const simd::Matrix& matrix,
                                         std::span<const double> factors) {
  const auto size = std::ssize(factors);
  Eigen::MatrixXd copy(size, size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) copy(i, j) = matrix[i][j] * factors[j];
  }
  if (size == 0 || !copy.allFinite()) return {};
  const Eigen::JacobiSVD<Eigen::MatrixXd, Eigen::NoQRPreconditioner> svd(
      copy, Eigen::ComputeFullU | Eigen::ComputeFullV);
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
