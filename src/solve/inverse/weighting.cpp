#include "solve/inverse/weighting.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/inverse/noise.h"

namespace reprise::solve {
namespace {

using Outcome = ConstrainedFit::Outcome;
using std::size_t;

/// No quantity's weight is changed by more than this factor.
constexpr double most_reweighting = 1e3;

/// Plain cross-validation now and then smooths far too little (Kim and Gu, 2004).
constexpr double complexity_factor = 1.4;

/// The range of the weight on the roughness, and the steps of the search within it.
constexpr double least_smoothing = 1e-10, most_smoothing = 10, coarse_step = 10, fine_step = 2;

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

}  // namespace reprise::solve
