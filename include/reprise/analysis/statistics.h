#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace reprise::analysis {

/// Throughout, infinity stands for a run that diverged or never reached an error, and NaN for
/// something that was not measured.
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

/// Unmeasured if there are no values, or if any is.
double mean(std::span<const double> values);
double median(std::vector<double> values);

/// Two-sided p-value of Wilcoxon's signed-rank test that paired differences are symmetric about 0,
/// negative if the negative ones outrank the positive. Exact for up to 100 that are not 0 or NaN.
double signed_rank_test(std::span<const double> differences);

/// Holm's adjustment of p-values for their number. It keeps their signs, and skips the unmeasured.
std::vector<double> holm_adjusted(std::vector<double> p_values);

struct Interval {
  double low = unmeasured;
  double high = unmeasured;
};

/// Of every interval, and the complement of every test's level.
inline constexpr double confidence = 0.95;

/// No interval between order statistics of fewer values holds their median that often.
inline constexpr std::size_t fewest_for_interval = 6;

/// Values in rising order, each with its place before sorting.
struct Ranked {
  explicit Ranked(std::span<const double> unsorted);
  std::vector<std::pair<double, std::uint32_t>> values;
};

/// Seeded bootstrap resamples of a number of pairs. Every statistic of those pairs uses the same
/// ones, which keeps the pairing. Beyond 1,024 pairs, it draws from that many groups of pairs.
class Bootstrap {
 public:
  /// Has no resamples if there are too few pairs for an interval.
  Bootstrap(std::size_t pairs, int resamples);

  int resamples() const { return static_cast<int>(totals_.size()) - 1; }

  /// Of resample 1 to resamples(), or of the sample itself for 0. Where just half the values are
  /// finite this is the largest of those, as is usual for censored times.
  double median(const Ranked& ranked, int resample) const;

  /// The percentile interval, widened for the number of pairs (Hesterberg's expanded interval).
  Interval interval_of_mean(std::span<const double> values) const;

 private:
  static constexpr std::size_t most_groups = 1024;
  std::size_t groups_;
  std::vector<std::uint8_t> counts_;  // [resample][group]
  std::vector<std::uint32_t> totals_;
  double mean_tail_ = 0;
};

/// The percentile interval from a lower and an upper bound on a statistic in each resample.
Interval percentile_interval(std::vector<double> lows, std::vector<double> highs,
                             double tail = (1 - confidence) / 2);

}  // namespace reprise::analysis
