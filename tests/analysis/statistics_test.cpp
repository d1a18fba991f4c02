#include "reprise/analysis/statistics.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "reprise/analysis/comparison.h"
#include "reprise/base/random.h"

namespace reprise::analysis {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::IsNan;

using Curves = std::vector<std::vector<float>>;

Side side_of(const Curves& curves, double setup_epochs = 0) {
  Side side;
  for (const auto& curve : curves) {
    side.final_error.push_back(std::isnan(curve.back()) ? infinity : curve.back());
  }
  side.setup_epochs.assign(curves.size(), setup_epochs);
  side.curve = [&curves](std::size_t run) { return std::span(curves[run]); };
  return side;
}

std::vector<int> every(int step, int last) {
  std::vector<int> epochs;
  for (int epoch = 0; epoch <= last; epoch += step) epochs.push_back(epoch);
  return epochs;
}

/// Falls by a decade in so many epochs.
std::vector<float> decay(std::span<const int> epochs, double decade, double log_start = 0) {
  std::vector<float> curve;
  for (const int epoch : epochs) curve.push_back(std::pow(10.0, log_start - epoch / decade));
  return curve;
}

Comparison compare(const Curves& scratch, const Curves& reuse, std::span<const int> epochs,
                   double setup_epochs = 0, std::optional<double> error = {}) {
  const Bootstrap bootstrap(scratch.size(), 399);
  return Baseline(side_of(scratch), epochs, error, bootstrap).compare(side_of(reuse, setup_epochs));
}

double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform(0, 1)));
  return radius * std::cos(random.uniform(0, 2 * std::numbers::pi));
}

TEST(Statistics, ADivergedRunMakesTheMeanInfiniteAndCountsInTheMedian) {
  EXPECT_EQ(mean(std::vector{1.0, infinity}), infinity);
  EXPECT_EQ(median({1, infinity, 2, 4}), 3);
  EXPECT_EQ(median({1, infinity, infinity}), infinity);
  EXPECT_THAT(median({1, unmeasured, 2}), IsNan());
}

TEST(Statistics, SignedRankTestIsExact) {
  // Of the 64 subsets of ranks 1 to 6, one sums to 0, and {}, {1} and {2} sum to at most 2.
  EXPECT_DOUBLE_EQ(signed_rank_test(std::vector{1.0, 2.0, 3.0, 4.0, 5.0, infinity}), 2.0 / 64);
  EXPECT_DOUBLE_EQ(signed_rank_test(std::vector{-1.0, 2.0, -3.0, -4.0, 0.0, -5.0, -6.0}),
                   -6.0 / 64);
  EXPECT_EQ(signed_rank_test(std::vector{0.0, unmeasured}), 1);
}

TEST(Statistics, HolmKeepsOrderAndSigns) {
  EXPECT_THAT(holm_adjusted({0.04, unmeasured, -0.01, 0.03}),
              ElementsAre(DoubleEq(0.06), IsNan(), DoubleEq(-0.03), DoubleEq(0.06)));
}

TEST(Comparison, SpeedUpsCountSetUpAndTheGainDoesNot) {
  const std::vector<int> epochs = every(1, 100);
  const Comparison found = compare({decay(epochs, 50)}, {decay(epochs, 25)}, epochs, 4, 0.101);
  EXPECT_DOUBLE_EQ(found.speed_ups[early_goal].value, (1.0 + 10) / (1 + 4 + 5));
  EXPECT_DOUBLE_EQ(found.speed_ups[final_goal].value, (1.0 + 100) / (1 + 4 + 50));
  EXPECT_DOUBLE_EQ(found.speed_ups[user_goal].value, (1.0 + 50) / (1 + 4 + 25));
  EXPECT_NEAR(found.gain, 5.0 / 50, 1e-6);
  EXPECT_NEAR(found.error_ratio, 0.01, 1e-8);
  EXPECT_THAT(found.gain_interval.low, IsNan());
}

TEST(Comparison, ARunMustStayUnderTheError) {
  const std::vector<int> epochs = every(1, 100);
  Curves reuse{decay(epochs, 10)};
  reuse[0][79] = 1;
  EXPECT_EQ(compare({decay(epochs, 50)}, reuse, epochs).speed_ups[final_goal].cost, 81);
}

TEST(Comparison, CensoredMediansAreBounds) {
  const std::vector<int> epochs = every(1, 100);
  const SpeedUp slower =
      compare({decay(epochs, 50)}, {decay(epochs, 1e4)}, epochs).speed_ups[early_goal];
  EXPECT_EQ(slower.bound, Bound::at_most);
  EXPECT_DOUBLE_EQ(slower.value, 11.0 / 101);
  const auto at = [&](double error) {
    return compare({decay(epochs, 50)}, {decay(epochs, 20)}, epochs, 0, error).speed_ups[user_goal];
  };
  EXPECT_EQ(at(1.01e-3).bound, Bound::at_least);
  EXPECT_DOUBLE_EQ(at(1.01e-3).value, 101.0 / 61);
  EXPECT_THAT(at(1e-9).value, IsNan());
}

TEST(Comparison, AnEvenNumberOfSeedsDoesNotCensorScratch) {
  const std::vector<int> epochs = every(1, 100);
  const Curves scratch{decay(epochs, 50), decay(epochs, 50, 0.1)};
  const SpeedUp found = compare(scratch, scratch, epochs).speed_ups[final_goal];
  EXPECT_EQ(found.bound, Bound::exact);
  EXPECT_EQ(found.value, 1);
}

TEST(Comparison, DivergedRunsNeverLookFinite) {
  const std::vector<int> epochs = every(1, 100);
  const Curves scratch(7, decay(epochs, 50));
  Curves reuse(7, decay(epochs, 5));
  for (auto& curve : reuse) std::fill(curve.begin() + 8, curve.end(), std::nanf(""));
  const Comparison found = compare(scratch, reuse, epochs);
  EXPECT_EQ(found.gain, -infinity);
  EXPECT_EQ(found.error_ratio, infinity);
  EXPECT_EQ(found.speed_ups[early_goal].bound, Bound::at_most);
  EXPECT_DOUBLE_EQ(found.error_p, -2.0 / 128);
}

TEST(Comparison, TheGainInterpolatesThinnedCurves) {
  const std::vector<int> epochs{0, 1, 3, 7, 16, 100};
  EXPECT_NEAR(compare({decay(epochs, 50)}, {decay(epochs, 25)}, epochs).gain, 5.0 / 50, 1e-6);
}

/// Each run falls as a power of the epoch, from a level that the two sides partly share.
std::pair<Curves, Curves> simulate(Random& random, std::span<const int> epochs, int seeds,
                                   double gain) {
  std::pair<Curves, Curves> sides;
  for (int seed = 0; seed < seeds; ++seed) {
    const double shared = 0.1 * normal(random);
    for (auto [curves, shift] : {std::pair(&sides.first, 0.0), std::pair(&sides.second, gain)}) {
      const float level = std::pow(10.0, shared + 0.15 * normal(random) - shift);
      float* value = curves->emplace_back(epochs.size()).data();
      for (const int epoch : epochs) *value++ = level / static_cast<float>(1 + epoch);
    }
  }
  return sides;
}

class Simulation : public testing::TestWithParam<int> {};

TEST_P(Simulation, IntervalsCoverTheTruthAtTheirRate) {
  const int seeds = GetParam();
  const int trials = seeds > 100 ? 150 : 1000;
  std::vector<int> epochs{0};  // 1% apart, so that rounding costs up matters little
  while (epochs.back() < 10'000) epochs.push_back(std::min(10'000.0, epochs.back() * 1.01 + 20));
  if (seeds > 100) epochs = {0, 1000, 10'000};
  Random random(seeds);
  std::vector<double> covered(seeds > 100 ? 2 : 4);
  for (int trial = 0; trial < trials; ++trial) {
    const auto [scratch, reuse] = simulate(random, epochs, seeds, std::log10(3.0));
    const Comparison found = compare(scratch, reuse, epochs);
    const std::pair<Interval, double> cases[] = {{found.gain_interval, std::log10(3.0)},
                                                 {found.error_ratio_interval, 1.0 / 3},
                                                 {found.speed_ups[early_goal].interval, 3},
                                                 {found.speed_ups[final_goal].interval, 3}};
    for (std::size_t i = 0; i < covered.size(); ++i) {
      const auto& [interval, truth] = cases[i];
      covered[i] += interval.low <= truth && truth <= interval.high ? 1.0 / trials : 0;
    }
  }
  RecordProperty("coverage", testing::PrintToString(covered));
  const double chance = 3 * std::sqrt(confidence * (1 - confidence) / trials);
  EXPECT_THAT(covered, testing::Each(testing::Gt(confidence - chance)));
  EXPECT_THAT(covered, testing::Each(testing::Lt(std::max(0.99, confidence + chance))));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Simulation, testing::Values(10, 25, 100, 1500));

TEST(Verdicts, AreAsRareAsChanceBetweenEquals) {
  const std::vector<int> epochs{0, 1, 10};
  Random random(1);
  for (const int seeds : {25, 120}) {
    constexpr int studies = 1000;
    const Bootstrap none(seeds, 0);
    int corrected = 0;
    int uncorrected = 0;
    for (int study = 0; study < studies; ++study) {
      std::vector<double> p_values;
      for (int kind = 0; kind < 6; ++kind) {
        const auto [scratch, again] = simulate(random, epochs, seeds, 0);
        p_values.push_back(
            Baseline(side_of(scratch), epochs, {}, none).compare(side_of(again)).gain_p);
      }
      const auto significant = [](double p) { return std::abs(p) <= 1 - confidence; };
      uncorrected += std::ranges::any_of(p_values, significant);
      corrected += std::ranges::any_of(holm_adjusted(p_values), significant);
    }
    RecordProperty("false_verdicts_" + std::to_string(seeds), corrected);
    EXPECT_LT(corrected, 0.05 * studies + 3 * std::sqrt(0.05 * 0.95 * studies));
    EXPECT_GT(uncorrected, 0.2 * studies);
  }
}

}  // namespace
}  // namespace reprise::analysis
