#include "reprise/problem/scales.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "reprise/expr/program.h"
#include "reprise/problem/final_grid.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/variation.h"
#include "support/studies.h"

namespace reprise::problem {
namespace {

/// Problems in which K is an offset of the first unknown.
const std::vector<std::string> offset_problems{
    R"toml(unknowns = ["u"]
    domain = ["0 <= t <= 20"]
    equations = ["u'' + 25*(u - K) = 0"]
    conditions = ["u(0) = K + 0.125", "u'(0) = 0"])toml",
    R"toml(unknowns = ["T"]
    domain = ["0 <= x <= 0.3", "0 <= t <= 5"]
    equations = ["T_t = 0.01*T_xx"]
    conditions = ["T(x, 0) = K", "T(0, t) = K + 10*sin(t)", "T(0.3, t) = K"])toml",
    R"toml(unknowns = ["T"]
    domain = ["0 <= x <= 1"]
    equations = ["T'' = -3"]
    conditions = ["T'(0) = 0", "T'(1) = -2*(T(1) - K - 20)"])toml",
    R"toml(unknowns = ["T"]
    domain = ["0 <= t <= 100"]
    equations = ["T' = -2e-11*((T - K + 273)^4 - 300^4)"]
    conditions = ["T(0) = K + 900"])toml",
    R"toml(unknowns = ["a", "b"]
    domain = ["0 <= t <= 2*pi"]
    equations = ["a' = b - a + sin(t)", "b' = a - 2*b + K"]
    conditions = ["a(0) = a(2*pi)", "b(0) = b(2*pi)"])toml",
    R"toml(unknowns = ["h", "v"]
    domain = ["0 <= t <= 10"]
    equations = ["h' = v", "v' = -9.81"]
    conditions = ["h(0) = K + 3", "v(0) = 0"])toml"};

Scales scales_at(const std::string& keys, double offset) {
  return automatic_scales(
      support::problem_from(fmt::format("{}\nparameters.K = {}", keys, offset)));
}

TEST(Scales, AnOffsetMovesTheCentreAndNothingElse) {
  for (const std::string& keys : offset_problems) {
    const Scales plain = scales_at(keys, 0);
    for (const double offset : {0.3, -40.0, 273.15, 101325.0}) {
      const Scales moved = scales_at(keys, offset);
      EXPECT_NEAR(moved.unknown_centre[0] - offset, plain.unknown_centre[0], 1e-7) << keys;
      EXPECT_EQ(moved.unknown, plain.unknown) << keys;
      EXPECT_EQ(moved.equation, plain.equation) << keys;
      EXPECT_EQ(moved.condition, plain.condition) << keys;
    }
  }
}

TEST(Scales, CentreOnAnEquilibriumUnlessTheSolutionStaysFarFromIt) {
  const auto decay = [](double rate) {
    return scales_at(R"toml(unknowns = ["u"]
      domain = ["0 <= t <= 1"]
      equations = ["u' = -K*(u - 20)"]
      conditions = ["u(0) = 90"])toml",
                     rate);
  };
  EXPECT_EQ(decay(3).unknown_centre[0], 20);
  EXPECT_EQ(decay(3).unknown[0], 70);
  EXPECT_EQ(decay(1e-3).unknown_centre[0], 90);
  EXPECT_NEAR(std::log(decay(1e-3).unknown[0] / 0.07), 0, std::log(3));
}

TEST(Variation, IsTheDeviationUnlessThatIsOnlyNoise) {
  Scales scales;
  scales.unknown = {2};
  scales.unknown_centre = {300};
  const auto of = [&](std::vector<double> values, double uncertainty = 0) {
    return variation(values, scales, 0, uncertainty);
  };
  EXPECT_NEAR(of({1e5 - 0.1, 1e5 + 0.1, NAN}), 0.1, 1e-10);
  EXPECT_NEAR(of({300 - 1e-8, 300 + 1e-8}), 1e-8, 1e-13);
  EXPECT_EQ(of({300, 300 + 1e-13}), 2);
  EXPECT_EQ(of({300 - 1e-8, 300 + 1e-8}, 1e-8), 2);
  EXPECT_EQ(of({350, 350}), 50);
  EXPECT_NEAR(of({299.9, 300.1}, 1), 0.1, 1e-10);
}

std::vector<std::vector<double>> final_axes(const std::string& points, const std::string& exact) {
  const Problem problem = support::problem_from(fmt::format(R"toml(unknowns = ["u"]
    domain = ["-1 <= x <= 1", "0 <= t <= 1"]
    equations = ["u_t = u_xx"]
    points = {}
    exact = "{}")toml",
                                                            points, exact));
  const auto values = [&](const Points& at) {
    return expr::evaluate(std::span(&problem.exact[0].formula, 1), at.list());
  };
  std::vector<std::vector<double>> axes = final_grid(problem, values).axes();
  for (int axis = 0; axis < 2; ++axis) {
    const std::vector<double> training = training_grid(problem).axes()[axis];
    const auto seen = std::ranges::count_if(axes[axis], [&](double x) {
      return std::ranges::any_of(training, [&](double y) { return std::abs(x - y) < 1e-9; });
    });
    EXPECT_LE(10 * seen, axes[axis].size()) << points;
  }
  return axes;
}

TEST(FinalGrid, StaysTheDenseOneWhereThatIsUnseenAndFineEnough) {
  const std::vector<std::vector<double>> axes = final_axes("10", "exp(-t)*sin(pi*x)");
  EXPECT_EQ(axes[0], coordinates({"x", -1, 1}, 101, GridKind::uniform));
  EXPECT_EQ(axes[1], coordinates({"t", 0, 1}, 101, GridKind::uniform));
}

TEST(FinalGrid, LiesBetweenTheTrainingPoints) {
  for (const char* points : {"11", "[101, 25]", "[26, 201]", "1000", "50\ngrid = 'midpoints'"}) {
    final_axes(points, "x*t");
  }
  EXPECT_GE(final_axes("[101, 25]", "x*t")[0].size(), 200);
}

TEST(FinalGrid, IsRefinedAlongTheAxisOfAFront) {
  for (const char* exact : {"300 + tanh(x/0.002)", "sin(100*pi*x)"}) {
    const std::vector<std::vector<double>> axes = final_axes("10", exact);
    EXPECT_GE(axes[0].size(), 400) << exact;
    EXPECT_EQ(axes[1].size(), 101) << exact;
  }
}

}  // namespace
}  // namespace reprise::problem
