#include "solve/inverse/constants.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>
#include <numeric>

#include "reprise/simd/product.h"
#include "solve/matrices.h"

namespace reprise::solve {
namespace {

using std::size_t;

/// A change of the constants by their own size has no effect if it leaves a relative residual of
/// under so many times the network's own, within these bounds.
constexpr double effect_per_residual = 10, least_effect = 1e-8, most_effect = 1e-5;

/// A constant takes part in such a change if it has this much of the largest share in it.
constexpr double least_share = 0.01;

/// A constant this many standard errors from a bound, or fewer, is at it.
constexpr double near_bound = 0.05;

/// The directions in which the constants, each in units of its size, can change with no effect.
/// Any weight on the constraints has the same ones, and with 1 their effects are comparable.
std::vector<std::vector<double>> idle_directions(ConstrainedFit& fit, std::vector<double> factors,
                                                 double residual, Inference& inference) {
  Weighting plain = fit.weighting;
  plain.constraints = 1;
  const simd::Matrix reduced = fit.outcome(plain).reduced;
  const double least = std::clamp(effect_per_residual * residual, least_effect, most_effect);
  std::vector<double> effects = column_norms(reduced);
  for (size_t j = 0; j < effects.size(); ++j) {
    effects[j] *= std::abs(factors[j]);
    if (!(effects[j] > least)) {
      factors[j] = effects[j] = 0;
      inference.confounded.push_back({int(j)});
    }
  }
  std::vector<std::vector<double>> directions;
  simd::Matrix projector(effects.size(), effects.size());
  for (const SingularPart& part : singular_parts(reduced, factors)) {
    if (part.value > least) continue;
    directions.push_back(part.right);
    for (size_t i = 0; i < effects.size(); ++i)
      simd::add_scaled(effects.size(), part.right[i], part.right.data(), projector[i]);
  }
  std::vector<int> sets(effects.size());
  std::iota(sets.begin(), sets.end(), 0);
  for (size_t i = 0; i < effects.size(); ++i) {
    constexpr double least_entry = 1e-12;
    for (size_t j = 0; j < effects.size() && effects[i] > 0 && projector[i][i] > least_entry; ++j) {
      if (std::abs(projector[i][j]) * effects[j] > least_share * projector[i][i] * effects[i] &&
          std::abs(projector[i][j]) * effects[i] > least_share * projector[j][j] * effects[j])
        std::ranges::replace(sets, int(sets[j]), int(sets[i]));
    }
  }
  std::map<int, std::vector<int>> members;
  for (size_t j = 0; j < sets.size(); ++j) members[sets[j]].push_back(int(j));
  for (auto& [set, constants] : members) {
    if (constants.size() > 1) inference.confounded.push_back(std::move(constants));
  }
  return directions;
}

/// (R'R)^-1 for the constants in units of their sizes, without some directions.
simd::Matrix inverse_information(const simd::Matrix& reduced, std::span<const double> factors,
                                 const std::vector<std::vector<double>>& idle) {
  const size_t count = factors.size();
  simd::Matrix sized(count, count), inverse(count, count);
  for (size_t i = 0; i < count; ++i) {
    simd::add_products(count, reduced[i], factors.data(), sized[i]);
    for (const std::vector<double>& direction : idle) {
      simd::add_scaled(count, -simd::dot(count, sized[i], direction.data()), direction.data(),
                       sized[i]);
    }
  }
  const std::vector<SingularPart> parts = singular_parts(sized, std::vector(count, 1.0));
  for (size_t k = 0; k + idle.size() < parts.size(); ++k) {
    for (size_t i = 0; i < count; ++i) {
      simd::add_scaled(count, parts[k].right[i] / std::pow(parts[k].value, 2),
                       parts[k].right.data(), inverse[i]);
    }
  }
  return inverse;
}

}  // namespace

void estimate_constants(ConstrainedFit& fit, const ConstrainedFit::Outcome& outcome,
                        Variance variance, double residual, Inference& inference) {
  const std::vector<problem::FittedConstant>& fitted = fit.model().problem.fitted;
  const std::span<const double> weights = fit.model().shape.fitted().of(fit.weights());
  std::vector<double> sizes, factors;
  for (size_t j = 0; j < fitted.size(); ++j) {
    const double value = inference.constants.emplace_back().value = fitted[j].value(weights[j]);
    sizes.push_back(
        std::max(std::abs(value), fitted[j].guess == 0 ? 1 : std::abs(fitted[j].guess)));
    factors.push_back(sizes[j] / fitted[j].slope(weights[j]));
  }
  const simd::Matrix inverse = inverse_information(
      outcome.reduced, factors, idle_directions(fit, factors, residual, inference));
  constexpr double upper_tail = 0.975, many = 1e9;
  const double t =
      variance.freedom > 0.5
          ? quantile(boost::math::students_t(std::min(variance.freedom, many)), upper_tail)
          : NAN;
  for (size_t j = 0; j < fitted.size(); ++j) {
    Estimate& estimate = inference.constants[j];
    estimate.standard_error = sizes[j] * std::sqrt(variance.value * inverse[j][j]);
    estimate.low = estimate.value - t * estimate.standard_error;
    estimate.high = estimate.value + t * estimate.standard_error;
    estimate.is_at_bound =
        std::min(estimate.value - fitted[j].low, fitted[j].high - estimate.value) <=
        near_bound * std::min(estimate.standard_error, sizes[j]);
    std::vector<double>& row = inference.correlations.emplace_back();
    for (size_t k = 0; k < fitted.size(); ++k)
      row.push_back(inverse[j][k] / std::sqrt(inverse[j][j] * inverse[k][k]));
  }
  for (const std::vector<int>& set : inference.confounded) {
    for (const int j : set)
      inference.constants[j] = {inference.constants[j].value, HUGE_VAL, 0, -HUGE_VAL, HUGE_VAL};
  }
}

}  // namespace reprise::solve
