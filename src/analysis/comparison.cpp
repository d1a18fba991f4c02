#include "reprise/analysis/comparison.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reprise::analysis {
namespace {

/// Resamples share this many errors to aim at, so that a curve is searched only so many times.
constexpr std::size_t error_bins = 20;

double infinite_if_diverged(float rms) { return std::isnan(rms) ? infinity : rms; }

/// The weight of each kept epoch in a mean over the first 10%, interpolating those not kept.
std::vector<double> early_weights(std::span<const int> epochs) {
  const int last = epochs.back() / 10;
  std::vector<double> weights(early_index(epochs) + 1);
  weights[0] = 1;
  for (std::size_t i = 1; i < weights.size(); ++i) {
    const double count = std::min(epochs[i], last) - epochs[i - 1];
    const double later = count * (count + 1) / 2 / (epochs[i] - epochs[i - 1]);
    weights[i] += later;
    weights[i - 1] += count - later;
  }
  for (double& weight : weights) weight /= last + 1;
  return weights;
}

double mean_log(std::span<const float> curve, std::span<const double> weights) {
  double sum = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (std::isnan(curve[i])) return infinity;
    sum += weights[i] * std::log(std::max(curve[i], std::numeric_limits<float>::min()));
  }
  return sum / std::log(10.0);
}

/// Each entry becomes the curve's largest value from there on.
void fill_ceiling(std::span<const float> curve, std::vector<double>& ceiling) {
  ceiling.resize(curve.size());
  double largest = 0;
  for (std::size_t i = curve.size(); i-- > 0;) {
    ceiling[i] = largest = std::max(largest, infinite_if_diverged(curve[i]));
  }
}

Interval ratio_interval(std::span<const double> above, std::span<const double> below) {
  std::vector<double> lows, highs;
  for (std::size_t resample = 1; resample < above.size(); ++resample) {
    const double ratio = above[resample] / below[resample];
    lows.push_back(std::isnan(ratio) ? 0 : ratio);
    highs.push_back(std::isnan(ratio) ? infinity : ratio);
  }
  return percentile_interval(std::move(lows), std::move(highs));
}

}  // namespace

std::size_t early_index(std::span<const int> epochs) {
  return std::ranges::lower_bound(epochs, epochs.back() / 10) - epochs.begin();
}

Baseline::Baseline(const Side& scratch, std::span<const int> epochs,
                   std::optional<double> user_error, const Bootstrap& bootstrap)
    : epochs_(epochs),
      bootstrap_(bootstrap),
      whole_(whole_cost(scratch)),
      early_weights_(early_weights(epochs)),
      final_error_(scratch.final_error),
      median_error_(medians(final_error_)) {
  if (!scratch.curve) return;
  std::vector<double> early, last;
  for (std::size_t run = 0; run < final_error_.size(); ++run) {
    const std::span<const float> curve = scratch.curve(run);
    early.push_back(infinite_if_diverged(curve[early_weights_.size() - 1]));
    last.push_back(infinite_if_diverged(curve.back()));
  }
  aims_[early_goal] = aim_at_median(early);
  aims_[final_goal] = aim_at_median(last);
  if (user_error) {
    aims_[user_goal].errors = {*user_error};
    aims_[user_goal].error_of.resize(bootstrap.resamples() + 1);
  }
  CurveMeasures measures = measure_curves(scratch);
  early_log_ = std::move(measures.early_log);
  for (int goal = 0; goal < goal_count; ++goal) {
    aims_[goal].scratch_cost = std::move(measures.costs[goal]);
  }
}

std::vector<double> Baseline::medians(std::span<const double> values) const {
  const Ranked ranked(values);
  std::vector<double> result(bootstrap_.resamples() + 1);
  for (std::size_t resample = 0; resample < result.size(); ++resample) {
    result[resample] = bootstrap_.median(ranked, resample);
  }
  return result;
}

Baseline::Aim Baseline::aim_at_median(std::span<const double> errors) const {
  const std::vector<double> resampled = medians(errors);
  if (resampled[0] == infinity) return {};
  Aim aim;
  aim.errors = {resampled[0]};
  aim.error_of.resize(resampled.size());
  const auto ranked = Ranked(std::span(resampled).subspan(1)).values;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    const std::size_t bin = i * error_bins / ranked.size();
    const double error = ranked[(2 * bin + 1) * ranked.size() / (2 * error_bins)].first;
    if (error != aim.errors.back()) aim.errors.push_back(error);
    aim.error_of[ranked[i].second + 1] = static_cast<int>(aim.errors.size()) - 1;
  }
  return aim;
}

double Baseline::work_until(const Side& side, std::size_t kept) const {
  return side.work.empty() ? 1.0 + epochs_[kept] : side.work[kept];
}

double Baseline::whole_cost(const Side& side) const {
  return median(side.setup_epochs) + work_until(side, epochs_.size() - 1);
}

Baseline::CurveMeasures Baseline::measure_curves(const Side& side) const {
  const std::size_t runs = side.final_error.size();
  CurveMeasures measures;
  std::array<std::vector<double>, goal_count> costs;  // [error][run]
  for (int goal = 0; goal < goal_count; ++goal)
    costs[goal].resize(aims_[goal].errors.size() * runs);
  std::vector<double> ceiling;
  for (std::size_t run = 0; run < runs; ++run) {
    const std::span<const float> curve = side.curve(run);
    measures.early_log.push_back(mean_log(curve, early_weights_));
    fill_ceiling(curve, ceiling);
    for (int goal = 0; goal < goal_count; ++goal) {
      for (std::size_t i = 0; i < aims_[goal].errors.size(); ++i) {
        const auto from = std::ranges::lower_bound(ceiling, aims_[goal].errors[i], std::greater());
        costs[goal][i * runs + run] =
            from == ceiling.end() || *from == infinity
                ? infinity
                : side.setup_epochs[run] + work_until(side, from - ceiling.begin());
      }
    }
  }
  for (int goal = 0; goal < goal_count; ++goal) {
    std::vector<Ranked> ranked;
    for (std::size_t i = 0; i < aims_[goal].errors.size(); ++i) {
      ranked.emplace_back(std::span(costs[goal]).subspan(i * runs, runs));
    }
    for (int resample = 0; const int error : aims_[goal].error_of) {
      measures.costs[goal].push_back(bootstrap_.median(ranked[error], resample++));
    }
  }
  return measures;
}

SpeedUp Baseline::speed_up(Goal goal, std::span<const double> costs, double whole) const {
  const Aim& aim = aims_[goal];
  if (aim.errors.empty()) return {};
  // A run that never reached the error cost more than its whole training.
  const auto at_least = [](double cost, double all) { return cost == infinity ? all : cost; };
  const auto ratio = [&](std::size_t resample) {
    return at_least(aim.scratch_cost[resample], whole_) / at_least(costs[resample], whole);
  };

  SpeedUp result;
  result.error = aim.errors[0];
  result.scratch_cost = aim.scratch_cost[0];
  result.cost = costs[0];
  if (result.scratch_cost == infinity && result.cost == infinity) return result;
  result.value = ratio(0);
  if (result.scratch_cost == infinity) result.bound = Bound::at_least;
  if (result.cost == infinity) result.bound = Bound::at_most;

  std::vector<double> lows, highs;
  for (std::size_t resample = 1; resample < costs.size(); ++resample) {
    // Scratch ends at its own final median: only the binning of errors can say otherwise.
    const bool unbounded = goal != final_goal && aim.scratch_cost[resample] == infinity;
    lows.push_back(costs[resample] == infinity ? 0 : ratio(resample));
    highs.push_back(unbounded ? infinity : ratio(resample));
  }
  result.interval = percentile_interval(std::move(lows), std::move(highs));
  return result;
}

Comparison Baseline::compare(const Side& reuse) const {
  Comparison result;
  const std::vector<double> median_error = medians(reuse.final_error);
  result.error_ratio = median_error[0] / median_error_[0];
  result.error_ratio_interval = ratio_interval(median_error, median_error_);
  std::vector<double> differences(final_error_.size());
  std::ranges::transform(final_error_, reuse.final_error, differences.begin(),
                         [](double scratch, double reused) { return std::log(scratch / reused); });
  result.error_p = signed_rank_test(differences);
  if (early_log_.empty()) return result;

  const CurveMeasures measures = measure_curves(reuse);
  std::ranges::transform(early_log_, measures.early_log, differences.begin(), std::minus());
  result.gain = mean(differences);
  result.gain_interval = bootstrap_.interval_of_mean(differences);
  result.gain_p = signed_rank_test(differences);
  for (const Goal goal : {early_goal, final_goal, user_goal}) {
    result.speed_ups[goal] = speed_up(goal, measures.costs[goal], whole_cost(reuse));
  }
  return result;
}

}  // namespace reprise::analysis
