#include "../../src/analysis/verdicts.h"

#include <gtest/gtest.h>

#include <cmath>

namespace reprise::analysis {
namespace {

constexpr double better = 1e-6, worse = -1e-6, neither = 0.5;

Verdict verdict(double gain_p, Interval early_speed_up, double error_p, Interval error_ratio) {
  Summary summary;
  KindSummary& kind = summary.kinds.emplace_back();
  kind.pairs = 25;
  kind.comparison.gain_p = gain_p;
  kind.comparison.speed_ups[early_goal].interval = early_speed_up;
  kind.comparison.error_p = error_p;
  kind.comparison.error_ratio_interval = error_ratio;
  pass_verdicts(summary);
  return kind.verdict;
}

TEST(Verdicts, HelpsNeedsABetterEnd) {
  EXPECT_EQ(verdict(better, {2, 3}, better, {0.2, 0.5}), Verdict::helps);
  EXPECT_EQ(verdict(neither, {}, better, {0.2, 0.5}), Verdict::helps);
  EXPECT_EQ(verdict(neither, {}, better, {0.2, 1.1}), Verdict::unclear);
  EXPECT_EQ(verdict(neither, {}, worse, {2, 5}), Verdict::harms);
  EXPECT_EQ(verdict(better, {2, 3}, worse, {2, 5}), Verdict::unclear);
}

TEST(Verdicts, AStartAloneNeedsASpeedUpWhoseIntervalExcludesOne) {
  EXPECT_EQ(verdict(better, {2, 3}, neither, {0.8, 2}), Verdict::helps_early);
  EXPECT_EQ(verdict(better, {0.41, 2.5}, neither, {0.8, 2}), Verdict::unclear);
  EXPECT_EQ(verdict(better, {}, neither, {0.8, 2}), Verdict::unclear);
  EXPECT_EQ(verdict(worse, {0.2, 0.5}, neither, {0.8, 2}), Verdict::harms_early);
}

TEST(Verdicts, NoSpeedUpAimsAtAnErrorThatIsNoSolution) {
  KindSummary scratch;
  scratch.median_rms = 2;
  scratch.relative_rms = 0.01;
  KindSummary kind = scratch;
  kind.comparison.speed_ups[early_goal] = {.error = 21, .value = 5, .interval = {4, 6}};
  kind.comparison.speed_ups[user_goal] = {.error = 19, .value = 3, .interval = {2, 4}};
  withhold_unsupported(kind, scratch);
  EXPECT_TRUE(std::isnan(kind.comparison.speed_ups[early_goal].value));
  EXPECT_EQ(kind.comparison.speed_ups[user_goal].value, 3);
}

}  // namespace
}  // namespace reprise::analysis
