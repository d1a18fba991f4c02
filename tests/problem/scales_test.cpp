#include "reprise/problem/scales.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "reprise/problem/variation.h"
#include "support/shapes.h"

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

TEST(Scales, AreWithinAFactorOfSixOfTheSolutionsPeak) {
  const std::string line = "0 <= x <= 2", at_rest = "u(0) = 0; u(2) = 0";
  const std::vector<std::pair<support::ShortProblem, double>> peaks{
      {{"0 <= x <= 1", "u'''' = -1", "u(0) = 0; u'(0) = 0; u(1) = 0; u'(1) = 0"}, 1 / 384.0},
      {{line, "u' = u*(1 - u/1000)", "u(0) = 200"}, 649},
      {{"0.1 <= x <= 10", "x^2*u'' + x*u' = u", "u(0.1) = 10.1; u(10) = 10.1"}, 10.1},
      {{line, "u'' + 1e4*u = 0", "u(0) = 0; u'(0) = 1"}, 0.01},
      {{line, "u'' = sin(20*pi*x)", at_rest}, 2.5e-4},
      {{line, "u^3 - u'' = 1e6", at_rest}, 100},
      {{"0 <= x <= 1e-9", "u'' = 8", "u(0) = 0; u(1e-9) = 0"}, 1e-18},
      {{line, "u'' + sin(u) = 0", at_rest}, 1}};
  for (const auto& [given, peak] : peaks) {
    EXPECT_NEAR(std::log(automatic_scales(given.problem()).unknown[0] / peak), 0, std::log(6))
        << given.equations;
  }
}

TEST(Scales, PassFromOneUnknownToAnotherAndIgnoreExact) {
  support::ShortProblem given{"0 <= x <= 2", "u_x = -u; v_x = 1e6*u", "u(0) = 1; v(0) = 0", "",
                              "u;v"};
  const Scales scales = automatic_scales(given.problem());
  EXPECT_NEAR(std::log10(scales.unknown[1]), 6, 0.5);
  given.exact = "1e9; 1e-9";
  EXPECT_EQ(automatic_scales(given.problem()).unknown, scales.unknown);
}

TEST(ScalesOnShapes, ReadAConditionWhereItHolds) {
  const Scales scales = automatic_scales(
      support::in_square("x^2 + y^2 <= 1", "u = 300 + 1000*(1 - x^2 - y^2) + 2*n_x on boundary"));
  EXPECT_NEAR(scales.unknown_centre[0], 300, 0.3);
  EXPECT_NEAR(scales.unknown[0], 2, 0.3);
}

TEST(ScalesOnShapes, TakeNoRoundingForData) {
  const auto size = [](const std::string& data) {
    return automatic_scales(
               support::in_square("x^2 + y^2 >= 0.25",
                                  "u = " + data + " on x^2 + y^2 = 0.25; u_n + u^3 = 2 on rest"))
        .unknown[0];
  };
  EXPECT_EQ(size("x^2 + y^2 - 0.25"), size("0"));
  EXPECT_EQ(size("log(x^2 + y^2)"), size("log(0.25)"));
}

TEST(Scales, TakeNoSamplingErrorForTheMeanOfASource) {
  const auto centre = [](const std::string& tests, const std::string& right) {
    const support::ShortProblem given{support::square_ranges + tests, "u_xx + u_yy = " + right,
                                      "u_n = 0 on boundary"};
    return automatic_scales(given.problem()).unknown_centre[0];
  };
  EXPECT_NEAR(centre("; x^2 + y^2 <= 1", "1e-7*(u - 5) + x"), 5, 1e-6);
  EXPECT_NEAR(centre("", "1e-7*u - (0.1 + sin(pi*x))"), 1e6, 1e-3);
  EXPECT_NEAR(centre("", "1e-7*u - x^2"), 1e7 / 3, 3e5);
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
  EXPECT_NEAR(of({5 - 1e-4, 5 + 1e-4}, 1), 1e-4, 1e-12);
  EXPECT_NEAR(of({299.9, 300.1}, 1), 0.1, 1e-10);
}

}  // namespace
}  // namespace reprise::problem
