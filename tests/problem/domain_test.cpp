#include "reprise/problem/domain.h"

#include <gtest/gtest.h>

#include "support/studies.h"

namespace reprise::problem {
namespace {

Domain strip() { return Domain({{"x", -1, 3}, {"t", 0, 0.5}}); }

TEST(Domain, MeasuresDistanceInWidths) {
  EXPECT_DOUBLE_EQ(strip().distance({0, 0.25}), 0.25);
  EXPECT_DOUBLE_EQ(strip().distance({1, 0.45}), (0.5 - 0.45) / 0.5);
  EXPECT_EQ(strip().distance({3, 0.25}), 0);
  EXPECT_DOUBLE_EQ(strip().distance({5, 0.25}), -0.5);
}

TEST(Domain, ForgivesOnlyRounding) {
  EXPECT_TRUE(strip().contains({3 + 1e-13, 0}));
  EXPECT_FALSE(strip().contains({3 + 1e-10, 0}));
  EXPECT_EQ(strip().snapped(0, 3 + 1e-13), 3);
  EXPECT_EQ(strip().snapped(0, 2.5), 2.5);
  EXPECT_EQ(strip().snapped(1, -1e-9), std::nullopt);
  EXPECT_EQ(strip().why_outside({0, 2}), "t = 2 is outside the domain, where 0 <= t <= 0.5");
}

TEST(Domain, KnowsItsCorners) {
  EXPECT_TRUE(strip().is_corner({-1, 0.5}));
  EXPECT_FALSE(strip().is_corner({-1, 0.2}));
  EXPECT_GT(strip().distance(strip().moved_inwards({-1, 0.5}, 1e-7)), 0);
}

TEST(Domain, ScattersPointsEvenlyInsideASlice) {
  const Domain half = strip().slice(0, 3, 1);
  const Points points = half.scattered(400);
  int left = 0;
  for (const expr::Point& point : points.list()) {
    EXPECT_GT(half.distance(point), 0);
    left += point[0] < 1.5;
  }
  EXPECT_NEAR(left, 100, 3);
}

TEST(Condition, KnowsWhereItHolds) {
  const Problem problem = support::problem_from(R"(
    unknowns = ["u"]
    domain = ["0 <= x <= 1", "0 <= y <= 2"]
    equations = ["u_xx + u_yy = 0"]
    conditions = ["u_y(x, 2) = x", "u(0, 0) = 1"])");
  EXPECT_EQ(problem.conditions[0].part.site, (expr::Site{std::nullopt, 2.0}));
  EXPECT_EQ(problem.conditions[0].part.codimension(), 1);
  EXPECT_EQ(problem.conditions[1].part.codimension(), 2);
}

}  // namespace
}  // namespace reprise::problem
