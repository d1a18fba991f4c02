#include "solve/inverse/uncertainty.h"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>

#include "reprise/simd/product.h"
#include "solve/inverse/constants.h"

namespace reprise::solve {
namespace {

using Outcome = ConstrainedFit::Outcome;
using std::size_t;

/// For the covariance, the weight on the equations is the first over the root of their residual.
constexpr double tight_weight = 0.3, least_residual = 1e-10;

/// A misfit contradicts a given sigma if noise would reach it more rarely than this.
constexpr double significance = 1e-4;

/// Neighbours miss alike if their correlation is over both: a number, and so many standard errors.
constexpr double least_correlation = 0.3, correlation_deviations = 4;

/// A misfit that is under this many times the numerical error says nothing of the model.
constexpr double numerical_margin = 5;

double chance_of(double chi_squared, double freedom) {
  if (freedom < 0.5 || !std::isfinite(chi_squared)) return NAN;
  return cdf(complement(boost::math::chi_squared(freedom), chi_squared));
}

/// Whether residuals agree with their neighbours along a curve that fills the domain.
bool is_systematic(const problem::Domain& domain, const problem::Points& points,
                   std::span<const double> residuals) {
  std::vector<std::pair<std::uint64_t, double>> ordered(points.size());
  const int bits = 60 / domain.dimension();
  for (size_t i = 0; i < ordered.size(); ++i) {
    std::uint64_t key = 0;  // Morton's
    for (int axis = 0; axis < domain.dimension(); ++axis) {
      const double part =
          std::clamp((points[i][axis] - domain[axis].low) / domain[axis].width(), 0.0, 1 - 1e-15);
      const auto whole = static_cast<std::uint64_t>(std::ldexp(part, bits));
      for (int bit = 0; bit < bits; ++bit)
        key |= (whole >> bit & 1U) << (bit * domain.dimension() + axis);
    }
    ordered[i] = {key, residuals[i]};
  }
  std::ranges::stable_sort(ordered, {}, &std::pair<std::uint64_t, double>::first);
  double products = 0;
  for (size_t i = 1; i < ordered.size(); ++i) products += ordered[i].second * ordered[i - 1].second;
  return products / simd::dot(residuals.size(), residuals.data(), residuals.data()) >
         std::max(least_correlation, correlation_deviations / std::sqrt(double(points.size())));
}

Misfit misfit_of(ConstrainedFit& fit, const Outcome& outcome, size_t q) {
  const train::Model& model = fit.model();
  const problem::Measurements& quantity = model.problem.data[q];
  const problem::Readings readings = quantity.readings();
  const std::vector<double> values =
      train::evaluate(model, fit.weights(), {&quantity.formula, 1}, readings.points)[0];
  Misfit misfit{values.size(), 0, outcome.used[q]};
  for (size_t i = 0; i < values.size(); ++i)
    misfit.rms += std::pow(values[i] - readings.values[i], 2) / double(values.size());
  misfit.rms = std::sqrt(misfit.rms);
  if (const auto deviation = fit.given_deviation(q)) {
    misfit.chi_squared = outcome.squares[q] / std::pow(*deviation, 2);
    misfit.p_value = chance_of(misfit.chi_squared, left_over(fit, outcome, q));
  }
  misfit.is_systematic = is_systematic(model.problem.domain, readings.points, fit.residuals(q));
  return misfit;
}

}  // namespace

Inference infer(ConstrainedFit& fit, double residual) {
  // Clean data never call for a large weight on the equations, but the covariance does. At this one
  // their slack and the network's own residual count about alike, and both little.
  Weighting tight = fit.weighting;
  tight.constraints =
      std::max(tight.constraints, tight_weight / std::sqrt(std::max(residual, least_residual)));
  Outcome outcome = fit.outcome(tight);
  for (size_t q = 0; q < outcome.squares.size(); ++q) {
    const std::vector<double> residuals = fit.residuals(q);
    outcome.squares[q] = simd::dot(residuals.size(), residuals.data(), residuals.data());
  }
  Inference inference;
  inference.smoothing = fit.weighting.roughness;
  for (size_t q = 0; q < outcome.squares.size(); ++q) {
    inference.misfits.push_back(misfit_of(fit, outcome, q));
    inference.relative_misfit =
        std::hypot(inference.relative_misfit, std::sqrt(outcome.squares[q]));
  }
  Variance variance = pooled_variance(fit, outcome, false);
  if (outcome.squares.empty()) variance = {0};
  if (const std::optional<double> given = given_variance(fit)) {
    const Variance shown = pooled_variance(fit, outcome, true);
    const auto is_unlikely = [&](const Misfit& each) {
      return each.p_value < significance / double(outcome.squares.size());
    };
    inference.contradicts_sigma =
        chance_of(shown.value * shown.freedom / *given, shown.freedom) < significance ||
        std::ranges::any_of(inference.misfits, is_unlikely);
    variance = inference.contradicts_sigma && shown.value > *given ? shown : Variance{*given};
  }
  if (!fit.model().problem.fitted.empty())
    estimate_constants(fit, outcome, with_estimated_weights(fit, outcome, variance), residual,
                       inference);
  return inference;
}

void add_numerical_errors(Inference& inference, std::span<const double> of_constants,
                          double relative_error) {
  constexpr double normal_quantile = 1.96;
  for (size_t j = 0; Estimate & estimate : inference.constants) {
    estimate.numerical_error = of_constants[j++];
    if (!std::isfinite(estimate.standard_error)) continue;
    estimate.standard_error = std::hypot(estimate.standard_error, estimate.numerical_error);
    const double half =
        std::hypot(estimate.high - estimate.value, normal_quantile * estimate.numerical_error);
    estimate.low = estimate.value - half;
    estimate.high = estimate.value + half;
  }
  if (inference.relative_misfit > numerical_margin * relative_error) return;
  inference.contradicts_sigma = false;
  for (Misfit& misfit : inference.misfits) misfit.is_systematic = false;
}

}  // namespace reprise::solve
