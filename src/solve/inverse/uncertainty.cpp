#include "solve/inverse/uncertainty.h"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>
#include <numeric>

#include "reprise/simd/product.h"
#include "solve/matrices.h"

namespace reprise::solve {
namespace {

using Outcome = ConstrainedFit::Outcome;
using std::size_t;

/// A quantity's noise is estimated apart from the others' if the fit leaves this many of its
/// measurements over. With fewer, one that happened to fit well would take all the weight.
constexpr double fewest_left_over = 8;

/// No quantity's weight is changed by more than this factor.
constexpr double most_reweighting = 1e3;

/// Plain cross-validation now and then smooths far too little (Kim and Gu, 2004).
constexpr double complexity_factor = 1.4;

/// The range of the weight on the roughness, and the steps of the search within it.
constexpr double least_smoothing = 1e-10, most_smoothing = 10, coarse_step = 10, fine_step = 2;

/// For the covariance, the weight on the equations is the first over the root of their residual.
constexpr double tight_weight = 0.3, least_residual = 1e-10;

/// A misfit contradicts a given sigma if noise would reach it more rarely than this.
constexpr double significance = 1e-4;

/// Neighbours miss alike if their correlation is over both: a number, and so many standard errors.
constexpr double least_correlation = 0.3, correlation_deviations = 4;

/// A misfit that is under this many times the numerical error says nothing of the model.
constexpr double numerical_margin = 5;

/// A change of the constants by their own size has no effect if it leaves a relative residual of
/// under so many times the network's own, within these bounds.
constexpr double effect_per_residual = 10, least_effect = 1e-8, most_effect = 1e-5;

/// A constant takes part in such a change if it has this much of the largest share in it.
constexpr double least_share = 0.01;

/// A constant this many standard errors from a bound, or fewer, is at it.
constexpr double near_bound = 0.05;

/// The variance of a weighted residual, and the degrees of freedom of that estimate.
struct Variance {
  double value = NAN, freedom = HUGE_VAL;
};

double left_over(const ConstrainedFit& fit, const Outcome& outcome, size_t q) {
  return double(fit.count(q)) - outcome.used[q];
}

/// All given sigmas have one size once they are weighted.
std::optional<double> given_variance(const ConstrainedFit& fit) {
  for (size_t q = 0; q < fit.weighting.quantities.size(); ++q) {
    if (const auto deviation = fit.given_deviation(q))
      return std::pow(*deviation * fit.weighting.quantities[q], 2);
  }
  return std::nullopt;
}

/// Of the quantities that have a sigma, or of those that have none.
Variance pooled_variance(const ConstrainedFit& fit, const Outcome& outcome, bool with_sigma) {
  double squares = 0, freedom = 0;
  for (size_t q = 0; q < outcome.squares.size(); ++q) {
    if (fit.given_deviation(q).has_value() != with_sigma) continue;
    squares += outcome.squares[q] * std::pow(fit.weighting.quantities[q], 2);
    freedom += left_over(fit, outcome, q);
  }
  return {freedom > 0.5 ? squares / freedom : NAN, freedom};
}

/// Allows for weights that were estimated from the misfits, by Meier's (1953) correction and
/// Satterthwaite's degrees of freedom. A quantity's share is its part of the fitted parameters.
Variance with_estimated_weights(const ConstrainedFit& fit, const Outcome& outcome,
                                Variance variance) {
  const double used = std::reduce(outcome.used.begin(), outcome.used.end());
  if (outcome.used.size() < 2 || !(used > 0)) return variance;
  double inflation = 1, inverse_freedom = 0;
  for (size_t q = 0; q < outcome.used.size(); ++q) {
    const double freedom = left_over(fit, outcome, q), share = outcome.used[q] / used;
    if (fit.given_deviation(q) || freedom < fewest_left_over) continue;
    inflation += 4 * share * (1 - share) / freedom;
    inverse_freedom += share * share / freedom;
  }
  return {inflation * variance.value, std::min(variance.freedom, 1 / inverse_freedom)};
}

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
  simd::Matrix scaled(count, count), inverse(count, count);
  for (size_t i = 0; i < count; ++i) {
    simd::add_products(count, reduced[i], factors.data(), scaled[i]);
    for (const std::vector<double>& direction : idle) {
      simd::add_scaled(count, -simd::dot(count, scaled[i], direction.data()), direction.data(),
                       scaled[i]);
    }
  }
  const std::vector<SingularPart> parts = singular_parts(scaled, std::vector(count, 1.0));
  for (size_t k = 0; k + idle.size() < parts.size(); ++k) {
    for (size_t i = 0; i < count; ++i) {
      simd::add_scaled(count, parts[k].right[i] / std::pow(parts[k].value, 2),
                       parts[k].right.data(), inverse[i]);
    }
  }
  return inverse;
}

void estimate_constants(ConstrainedFit& fit, const Outcome& outcome, Variance variance,
                        double residual, Inference& inference) {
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

}  // namespace

bool balance_quantities(ConstrainedFit& fit, double least_change) {
  std::vector<double> factors = fit.weighting.quantities;
  std::vector<size_t> open;
  for (size_t q = 0; q < factors.size(); ++q) {
    if (!fit.given_deviation(q)) open.push_back(q);
  }
  if (factors.size() < 2 || open.empty()) return false;
  const Outcome outcome = fit.outcome(fit.weighting);
  const Variance pooled = pooled_variance(fit, outcome, false);
  if (pooled.freedom < fewest_left_over) return false;
  // The noisiest quantity keeps the weight 1, unless sigmas set the level.
  std::vector<double> variances;
  for (const size_t q : open) {
    const double freedom = left_over(fit, outcome, q);
    variances.push_back(freedom < fewest_left_over ? 0 : outcome.squares[q] / freedom);
  }
  const double noisiest = std::ranges::max(variances) > 0
                              ? std::ranges::max(variances)
                              : pooled.value / std::pow(factors[open[0]], 2);
  const double level = given_variance(fit).value_or(noisiest);
  bool has_changed = false;
  for (size_t i = 0; i < open.size() && noisiest > 0; ++i) {
    const double wanted =
        std::clamp(std::sqrt(level / (variances[i] > 0 ? variances[i] : noisiest)),
                   1 / most_reweighting, most_reweighting);
    const double ratio = wanted / std::exchange(factors[open[i]], wanted);
    has_changed = has_changed || std::max(ratio, 1 / ratio) > least_change;
  }
  if (has_changed) fit.weighting.quantities = std::move(factors);
  return has_changed;
}

bool choose_smoothing(ConstrainedFit& fit, bool from_afar) {
  const auto risk = [&](double smoothing) {
    Weighting under = fit.weighting;
    under.roughness = smoothing;
    const Outcome outcome = fit.outcome(under);
    double squares = 0, used = 0, count = 0;
    bool has_sigmas = true;
    for (size_t q = 0; q < outcome.squares.size(); ++q) {
      squares += outcome.squares[q] * std::pow(under.quantities[q], 2);
      used += complexity_factor * outcome.used[q];
      count += double(fit.count(q));
      has_sigmas = has_sigmas && fit.given_deviation(q);
    }
    if (has_sigmas) return squares + 2 * used * given_variance(fit).value_or(0);
    // Too few data to leave any over get the smoothest fit that meets them.
    return used < count ? squares / std::pow(1 - used / count, 2) : HUGE_VAL;
  };
  double& chosen = fit.weighting.roughness;
  const double before = chosen;
  double least = risk(chosen);
  const auto improves = [&](double smoothing) {
    if (smoothing < least_smoothing || smoothing > most_smoothing) return false;
    const double value = risk(smoothing);
    if (!(value < least)) return false;
    least = value;
    chosen = smoothing;
    return true;
  };
  for (double trial = most_smoothing; from_afar && trial > least_smoothing; trial /= coarse_step)
    improves(trial);
  for (const double step : {coarse_step, fine_step}) {
    for (const double factor : {step, 1 / step}) {
      const double start = chosen;
      while ((step == fine_step || !from_afar) && improves(chosen * factor)) {
      }
      if (chosen != start) break;
    }
  }
  return chosen != before;
}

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
