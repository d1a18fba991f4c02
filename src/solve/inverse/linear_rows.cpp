#include "solve/inverse/linear_rows.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/base/random.h"
#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"

namespace reprise::solve {
namespace {

using simd::Matrix;
using std::size_t;

/// Rows of a Jacobian that are formed at once, so that memory does not grow with the data.
constexpr size_t rows_at_once = 1536;

/// The trace of an influence matrix of more rows is estimated by so many random vectors
/// (Hutchinson, 1989).
constexpr size_t trace_probes = 64;

}  // namespace

LinearRows::LinearRows(train::Residuals& residuals, std::span<const double> weights,
                       optim::Block mask, Budget& budget) {
  const double began = budget.elapsed();
  const std::vector<double> values = residuals.linearize(weights.data());
  const size_t n = mask.count;
  const bool is_tall = values.size() > n;
  if (is_tall) matrix_ = Matrix(n + 1, n + 1);
  for (size_t first = 0; first < values.size();) {
    Matrix block(is_tall ? std::min(rows_at_once, values.size() - first) : values.size(), n + 1);
    residuals.add_jacobian(mask, first, block);
    for (size_t i = 0; i < block.rows(); ++i)
      block[i][n] = simd::dot(n, block[i], &weights[mask.first]) - values[first++];
    if (is_tall) {
      simd::add_to_triangle(block, matrix_);
    } else {
      matrix_ = std::move(block);
    }
  }
  budget.spend(double(values.size() * n) * ((is_tall ? 2 * double(n) : 0) + jacobian_entry_work),
               began);
}

double LinearRows::sum_of_squares(std::span<const double> masked) const {
  double sum = 0;
  for (size_t i = 0; i < matrix_.rows(); ++i)
    sum += std::pow(simd::dot(masked.size(), matrix_[i], masked.data()) - matrix_[i][masked.size()],
                    2);
  return sum;
}

double LinearRows::influence(const Matrix& triangle) const {
  const size_t n = triangle.rows() - 1, count = std::min(matrix_.rows(), trace_probes);
  Matrix probes(count, matrix_.rows()), mixed(count, n + 1);
  Random random(0);
  for (size_t k = 0; k < count; ++k) {
    for (size_t i = 0; i < matrix_.rows(); ++i) {
      probes[k][i] = count == matrix_.rows()
                         ? double(i == k)
                         : (2.0 * random.below(2) - 1) / std::sqrt(double(count));
    }
  }
  simd::product(count, matrix_.rows(), n, {probes[0], probes.stride(), 1},
                {matrix_[0], matrix_.stride()}, {mixed[0], mixed.stride()}, simd::Update::assign);
  double sum = 0;
  for (size_t i = 0; i < n; ++i) {
    for (size_t k = 0; k < count && triangle[i][i] != 0; ++k) {
      const double entry = mixed[k][i] / triangle[i][i];
      simd::add_scaled(n - i - 1, -entry, triangle[i] + i + 1, mixed[k] + i + 1);
      sum += entry * entry;
    }
  }
  return sum;
}

}  // namespace reprise::solve
