#include "solve/inverse/trusted_step.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"
#include "solve/matrices.h"

namespace reprise::solve {
namespace {

using simd::Matrix;
using std::size_t;

/// Constants do not move in a direction in which their columns cancel to this part.
constexpr double dependent_constants = 1e-8;

/// Levenberg's damping rises by the second factor until the step is within reach. It starts far
/// below rounding, relative to the largest singular value.
constexpr double least_damping = 1e-30, damping_growth = 1.3;

/// A component of z that is under this part of its length is rounding, and is not followed.
constexpr double rounding_part = 1e-13;

}  // namespace

std::vector<double> trusted_step(const Matrix& r, std::vector<double> z,
                                 std::span<const double> reach) {
  std::vector<double> factors = column_norms(r);
  for (double& factor : factors) factor = factor > 0 ? 1 / factor : 0;
  Matrix regular = r;
  for (const SingularPart& part : singular_parts(r, factors)) {
    if (part.value > dependent_constants) continue;
    const auto left = part.left.begin();
    const std::vector<double> along = transposed_times(regular, part.left);
    for (size_t i = 0; i < z.size(); ++i)
      simd::add_scaled(z.size(), -left[i], along.data(), regular[i]);
    simd::add_scaled(z.size(), -std::inner_product(z.begin(), z.end(), left, 0.0), &*left,
                     z.data());
  }
  const std::vector<SingularPart> parts = singular_parts(regular, reach);
  std::vector<double> step(z.size());
  if (parts.empty() || parts[0].value == 0) return step;
  for (double damping = least_damping * parts[0].value;; damping *= damping_growth) {
    std::ranges::fill(step, 0);
    for (const SingularPart& part : parts) {
      const double along = simd::dot(z.size(), part.left.data(), z.data());
      if (std::abs(along) < rounding_part * std::sqrt(simd::dot(z.size(), z.data(), z.data())))
        continue;
      simd::add_scaled(z.size(), along * part.value / (part.value * part.value + damping * damping),
                       part.right.data(), step.data());
    }
    if (!(simd::dot(z.size(), step.data(), step.data()) > 1)) break;
  }
  std::ranges::transform(step, reach, step.begin(), std::multiplies());
  return step;
}

}  // namespace reprise::solve
