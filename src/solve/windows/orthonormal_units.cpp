#include "solve/windows/orthonormal_units.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"
#include "reprise/train/windows.h"

namespace reprise::solve {
namespace {

using simd::Matrix;
using std::size_t;

/// A unit is dropped if the others come this near to it. Its own part would be good to only the
/// rounding of a double over this.
constexpr double least_independence = 1e-11;

struct Pivoted {
  std::vector<size_t> kept;
  Matrix upper;  // the R of those columns
};

/// Gram and Schmidt's method with pivoting, on columns that are given as rows.
Pivoted pivoted_factor(Matrix columns) {
  const size_t count = columns.rows(), length = columns.columns();
  std::vector<double> squares(count);
  for (size_t j = 0; j < count; ++j) squares[j] = simd::dot(length, columns[j], columns[j]);
  const double least = least_independence * least_independence * std::ranges::max(squares);
  Matrix parts(count, count);  // as [step][column]
  std::vector<size_t> kept;
  while (true) {
    const size_t pivot = std::ranges::max_element(squares) - squares.begin();
    if (!(squares[pivot] > least)) break;
    double* part = parts[kept.size()];
    kept.push_back(pivot);
    part[pivot] = std::sqrt(std::exchange(squares[pivot], 0));
    for (size_t j = 0; j < count; ++j) {
      if (!(squares[j] > least)) continue;
      part[j] = simd::dot(length, columns[pivot], columns[j]) / part[pivot];
      simd::add_scaled(length, -part[j] / part[pivot], columns[pivot], columns[j]);
      squares[j] = simd::dot(length, columns[j], columns[j]);
    }
  }
  Matrix upper(kept.size(), kept.size());
  for (size_t i = 0; i < kept.size(); ++i) {
    for (size_t j = i; j < kept.size(); ++j) upper[i][j] = parts[i][kept[j]];
  }
  return {std::move(kept), std::move(upper)};
}

}  // namespace

OrthonormalUnits::OrthonormalUnits(const std::vector<Unit>& units, network::Activation activation,
                                   const train::Model& model, const problem::Points& points)
    : network_(network_of(units, activation, model)) {
  // The fast factorisation has no pivots, so it only makes the columns short.
  const Pivoted pivoted = pivoted_factor(simd::transposed(
      simd::upper_factor(train::unit_values(network_.model, network_.weights, {}, points), 0)));
  std::vector<Unit> kept(pivoted.kept.size());
  std::ranges::transform(pivoted.kept, kept.begin(), [&](size_t index) { return units[index]; });
  network_ = network_of(kept, activation, model);
  to_weights_ = simd::inverse_of_upper(pivoted.upper);
}

Matrix OrthonormalUnits::values(const expr::Orders& orders, const problem::Points& points) const {
  return times_upper(train::unit_values(network_.model, network_.weights, orders, points),
                     to_weights_);
}

std::vector<double> OrthonormalUnits::weights_of(std::span<const double> factors) const {
  std::vector<double> weights;
  for (size_t first = 0; first < factors.size(); first += size())
    std::ranges::copy(times(to_weights_, factors.subspan(first, size())), back_inserter(weights));
  return weights;
}

}  // namespace reprise::solve
