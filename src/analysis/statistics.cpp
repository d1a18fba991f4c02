#include "reprise/analysis/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "reprise/base/random.h"

namespace reprise::analysis {
namespace {

double normal_tail(double deviate) { return std::erfc(deviate / std::numbers::sqrt2) / 2; }

/// The chance that a random subset of 1 to `count` sums to at most `sum`.
double rank_sum_tail(std::size_t count, std::size_t sum) {
  static const std::vector<std::vector<double>> exact = [] {
    std::vector<std::vector<double>> tails{{1.0}};
    for (std::size_t rank = 1; rank <= 100; ++rank) {
      const std::vector<double>& last = tails.back();
      std::vector<double> next(last.size() + rank);
      for (std::size_t i = 0; i < next.size(); ++i) {
        next[i] = ((i < last.size() ? last[i] : 1) + (i >= rank ? last[i - rank] : 0)) / 2;
      }
      tails.push_back(std::move(next));
    }
    return tails;
  }();
  if (count < exact.size()) return exact[count][sum];
  const auto n = static_cast<double>(count);
  const double deviation = std::sqrt(n * (n + 1) * (2 * n + 1) / 24);
  return normal_tail((n * (n + 1) / 4 - static_cast<double>(sum) - 0.5) / deviation);
}

template <typename Order>
double order_statistic(std::vector<double>& values, std::size_t rank, Order order) {
  std::ranges::partial_sort(values, values.begin() + rank, order);
  return values[rank - 1];
}

}  // namespace

double mean(std::span<const double> values) {
  if (values.empty()) return unmeasured;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::vector<double> values) {
  if (values.empty() || std::ranges::any_of(values, [](double x) { return std::isnan(x); })) {
    return unmeasured;
  }
  const auto middle = values.begin() + values.size() / 2;
  std::ranges::nth_element(values, middle);
  if (values.size() % 2 == 1) return *middle;
  return (*std::max_element(values.begin(), middle) + *middle) / 2;
}

double signed_rank_test(std::span<const double> differences) {
  std::vector<double> ranked;
  std::ranges::copy_if(differences, std::back_inserter(ranked),
                       [](double x) { return std::abs(x) > 0; });
  // Ties keep the order of the seeds, which has no bearing on their signs: the test stays exact.
  std::ranges::stable_sort(ranked, {}, [](double x) { return std::abs(x); });
  std::size_t positive = 0;
  std::size_t negative = 0;
  for (std::size_t i = 0; i < ranked.size(); ++i) (ranked[i] > 0 ? positive : negative) += i + 1;
  const double p = std::min(1.0, 2 * rank_sum_tail(ranked.size(), std::min(positive, negative)));
  return negative > positive ? -p : p;
}

std::vector<double> holm_adjusted(std::vector<double> p_values) {
  std::vector<double*> order;
  for (double& p : p_values) {
    if (!std::isnan(p)) order.push_back(&p);
  }
  std::ranges::sort(order, {}, [](const double* p) { return std::abs(*p); });
  double adjusted = 0;
  for (std::size_t i = 0; i < order.size(); ++i) {
    adjusted = std::max(adjusted, std::abs(*order[i]) * static_cast<double>(order.size() - i));
    *order[i] = std::copysign(std::min(adjusted, 1.0), *order[i]);
  }
  return p_values;
}

Ranked::Ranked(std::span<const double> unsorted) {
  values.reserve(unsorted.size());
  for (const double value : unsorted) values.emplace_back(value, values.size());
  std::ranges::sort(values, {}, [](const auto& entry) { return entry.first; });
}

Bootstrap::Bootstrap(std::size_t pairs, int resamples)
    : groups_(std::min(pairs, most_groups)), counts_(groups_, 1), totals_(1, pairs) {
  if (pairs < fewest_for_interval) return;
  counts_.resize(groups_ * (resamples + 1));
  totals_.resize(resamples + 1);
  Random random(pairs);
  for (int resample = 1; resample <= resamples; ++resample) {
    for (std::size_t draw = 0; draw < groups_; ++draw) {
      const std::size_t group = random.below(groups_);
      ++counts_[resample * groups_ + group];
      totals_[resample] += (pairs - group + groups_ - 1) / groups_;
    }
  }
  const auto n = static_cast<double>(groups_);
  const double t = quantile(boost::math::students_t(n - 1), (1 + confidence) / 2);
  mean_tail_ = normal_tail(t * std::sqrt(n / (n - 1)));
}

double Bootstrap::median(const Ranked& ranked, int resample) const {
  const std::uint8_t* counts = &counts_[resample * groups_];
  const std::uint32_t total = totals_[resample];
  auto next = ranked.values.begin();
  std::uint32_t passed = 0;
  const auto value_of_rank = [&](std::uint32_t rank) {
    for (; passed < rank; ++next) passed += counts[next->second % most_groups];
    return next[-1].first;
  };
  const double lower = value_of_rank((total + 1) / 2);
  const double upper = value_of_rank(total / 2 + 1);
  return upper == infinity ? lower : (lower + upper) / 2;
}

Interval Bootstrap::interval_of_mean(std::span<const double> values) const {
  if (!std::isfinite(mean(values))) return {};
  std::vector<double> sums(groups_);
  for (std::size_t i = 0; i < values.size(); ++i) sums[i % most_groups] += values[i];
  std::vector<double> means;
  for (int resample = 1; resample <= resamples(); ++resample) {
    means.push_back(
        std::inner_product(sums.begin(), sums.end(), &counts_[resample * groups_], 0.0) /
        totals_[resample]);
  }
  return percentile_interval(means, means, mean_tail_);
}

Interval percentile_interval(std::vector<double> lows, std::vector<double> highs, double tail) {
  if (lows.empty()) return {};
  const auto rank = std::max<std::size_t>(1, tail * static_cast<double>(lows.size() + 1));
  return {order_statistic(lows, rank, std::less()), order_statistic(highs, rank, std::greater())};
}

}  // namespace reprise::analysis
