#include "support/shapes.h"

#include <gmock/gmock.h>

#include <cmath>

#include "errors.h"
#include "reprise/expr/program.h"
#include "reprise/problem/variation.h"
#include "reprise/problem/well_posed.h"
#include "reprise/solve/reference.h"
#include "reprise/solve/solve.h"

namespace reprise::solve {
namespace {

using support::ShortProblem;
using support::square_ranges;

const std::string laplace = "u_xx + u_yy = 0";

/// The work is counted, so no result depends on the clock.
Solution solve_counted(const ShortProblem& given, double tolerance = 1e-5, double seconds = 5) {
  return solve(given.problem(),
               {.tolerance = tolerance, .seconds = seconds, .counts_seconds = true});
}

void expect_met(const ShortProblem& given, double tolerance = 1e-5) {
  SCOPED_TRACE(given.domain + ": " + given.equations);
  const Solution solution = solve_counted(given, tolerance);
  EXPECT_LE(solution.best.error, tolerance);
  EXPECT_LE(true_error(given.problem(), solution.best.network), tolerance);
}

TEST(SolveOnShapes, TorsionOfAnEllipse) {
  expect_met({"-2 <= x <= 2; -1 <= y <= 1; x^2/4 + y^2 <= 1", "u_xx + u_yy = -2",
              "u = 0 on boundary", "0.8*(1 - x^2/4 - y^2)"});
}

TEST(SolveOnShapes, ARingWithARobinCondition) {
  expect_met({square_ranges + "; 1/16 <= x^2 + y^2 <= 1", laplace,
              "u = 1 on x^2 + y^2 = 1; u_n + u = 2 + 4/log(4) on rest",
              "1 - log(x^2 + y^2)/2/log(4)"});
}

TEST(SolveOnShapes, ANonlinearEquationAroundAHole) {
  expect_met({square_ranges + "; x^2 + y^2 >= 0.16", "u_xx + u_yy = 4*u^3 - 3*u/(x^2 + y^2)",
              "u = 1/sqrt(x^2 + y^2) on boundary", "1/sqrt(x^2 + y^2)"});
}

TEST(SolveOnShapes, ASphericalCavityAndSixVariables) {
  expect_met({support::cube_ranges + "; x^2 + y^2 + z^2 >= 0.09", "u_xx + u_yy + u_zz = 0",
              "u_n = 0 on x^2 + y^2 + z^2 = 0.09; u = x + 0.0135*x/(x^2 + y^2 + z^2)^1.5 on rest",
              "x + 0.0135*x/(x^2 + y^2 + z^2)^1.5"});
  expect_met({"0 <= a <= 1; 0 <= b <= 1; 0 <= c <= 1; 0 <= x <= 1; 0 <= y <= 1; 0 <= z <= 1",
              "u_aa + u_bb + u_cc + u_xx + u_yy + u_zz = u/6",
              "u = exp((a + b + c + x + y + z)/6) on boundary", "exp((a + b + c + x + y + z)/6)"},
             1e-4);
}

/// Where a value meets a flux, at a straight edge and at a re-entrant corner.
std::vector<ShortProblem> junctions(const std::string& strength) {
  const auto junction = [&](const std::string& test, const std::string& power,
                            const std::string& edge) -> ShortProblem {
    const std::string u = "y + " + strength + "*(x^2 + y^2)^(" + power + "/2)*sin(" + power +
                          "*(atan2(-x - y, y - x) + 3*pi/4))";
    return {square_ranges + ";" + test, laplace, "u_n = n_y on " + edge + "; u = " + u + " on rest",
            u};
  };
  return {junction("y >= 0", "1/2", "y = 0 where x < 0"),
          junction("y >= 0 or x <= 0", "1/3", "x = 0 where y < 0")};
}

TEST(SolveOnShapes, FindsSingularitiesHoweverWeak) {
  for (const std::string strength : {"1", "1e-3"}) {
    for (const ShortProblem& given : junctions(strength)) expect_met(given);
  }
}

TEST(SolveOnShapes, TheEstimateHoldsWhenTheWorkRunsOutAtASingularity) {
  for (const ShortProblem& given : junctions("1e-2")) {
    for (const double seconds : {0.002, 0.02, 0.1}) {
      const Solution solution = solve_counted(given, 1e-12, seconds);
      EXPECT_LE(true_error(given.problem(), solution.best.network), solution.best.error) << seconds;
    }
  }
}

TEST(SolveOnShapes, AFreeReentrantCornerHidesNoPointSource) {
  const std::string u = "x + (x^2 + y^2)^(1/3)*cos(2/3*(atan2(-x - y, y - x) + 3*pi/4))";
  expect_met({square_ranges + "; y >= 0 or x <= 0", laplace,
              "u_n = n_x on x = 0 or y = 0; u = " + u + " on rest", u},
             1e-7);
}

TEST(SolveOnShapes, AHoleOfAHundredthOfTheWidth) {
  const std::string u = "log((x - 0.3)^2 + y^2)";
  expect_met({square_ranges + "; (x - 0.3)^2 + y^2 >= 0.01^2", laplace,
              "u = 2*log(0.01) on (x - 0.3)^2 + y^2 = 0.01^2; u = " + u + " on rest", u});
}

TEST(SolveOnShapes, ValuesThatJumpAlongAnEdge) {
  const std::string u = "atan2(y, x - 0.6) - atan2(y, x - 0.3)";
  expect_met({"0 <= x <= 1; 0 <= y <= 1", laplace,
              "u(x, 0) = pi*(heaviside(x - 0.3) - heaviside(x - 0.6)); u(0, y) = " + u +
                  "; u(1, y) = " + u + "; u(x, 1) = " + u,
              u},
             1e-4);
}

TEST(SolveAcrossInterfaces, WallsBeamsAndInclusions) {
  expect_met({"0 <= x <= 1", "(if(abs(x - 0.5) < 0.005, 0.01, 1)*u')' = 0", "u(0) = 0; u'(1) = 1",
              "x + 99*max(0, min(0.01, x - 0.495))"});
  expect_met({"0 <= x <= 1", "diff((1 + heaviside(x - 0.5))*u'', x, 2) = 0",
              "u(0) = 0; u'(0) = 0; u''(1) = 1; u'''(1) = 0", "x^2 - max(0, x - 0.5)^2/2"});
  const std::string k = "if(x^2 + y^2 < 0.25, 3, 1)", outside = "x - x/8/(x^2 + y^2)";
  expect_met({square_ranges, "diff(" + k + "*u_x, x) + diff(" + k + "*u_y, y) = 0",
              "u = " + outside + " on boundary", "if(x^2 + y^2 < 0.25, x/2, " + outside + ")"});
}

TEST(SolveAcrossInterfaces, CopperOnGlass) {
  const std::string k = "if(y > 0.5, 400, 1.38)";
  const Solution solution = solve_counted(
      {"0 <= x <= 1; 0 <= y <= 1", "diff(" + k + "*u_x, x) + diff(" + k + "*u_y, y) = 0",
       "u(x, 0) = 293.15; 400*u_y(x, 1) = 200; u_x(0, y) = 0; u_x(1, y) = 0"});
  EXPECT_NEAR(value_at(solution.best.network, {0.3, 1}), 293.15 + 100 / 1.38 + 0.25, 1e-4);
}

TEST(ReferenceForRuns, IsATightSolveOnAShapeAndTheSameEachTime) {
  const ShortProblem given = junctions("1")[0];
  problem::Problem problem = given.problem();
  const problem::Points points = problem.domain.scattered(500, 777);
  const std::vector<double> wanted = expr::evaluate(problem.exact[0].formula, points.list());
  problem.exact.clear();
  const reference::Reference found = reference_for_runs(problem);
  ASSERT_EQ(found.kind, reference::Kind::solve);
  const double claimed = found.error / problem::standard_deviation(wanted);
  EXPECT_LT(claimed, 1e-6);
  EXPECT_LE(relative_rms(found.values(points)[0], wanted), claimed);
  EXPECT_EQ(reference_for_runs(problem).values(points), found.values(points));

  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(reference_for_runs(problem, stop.get_token()).kind, reference::Kind::none);
}

// At the centre, the solution is the mean of the boundary's values.
TEST(SolveOnShapes, APulseOfAThousandthIsResolved) {
  const Solution solution =
      solve_counted({square_ranges + "; x^2 + y^2 <= 1", laplace,
                     "u = x + exp(-1e6*((x - 0.6)^2 + (y - 0.8)^2)) on boundary"});
  EXPECT_LE(solution.best.error, 1e-5);
  EXPECT_NEAR(value_at(solution.best.network, {0, 0}), 1e-3 / std::sqrt(4 * M_PI), 5e-6);
}

TEST(SolveOnShapes, APulseOnACurvedBoundaryIsNotPassedOver) {
  const std::string disc = square_ranges + "; x^2 + y^2 <= 1";
  for (const std::string condition :
       {"u_n + u = 2*x + 1e6*exp(-1e12*((x - 0.6)^2 + (y - 0.8)^2)) on boundary",
        "u = x + 1e4/cosh(1e6*(y - 0.3)) on boundary"}) {
    const Solution solution = solve_counted({disc, laplace, condition}, 1e-5, 0.5);
    EXPECT_GT(solution.best.error, 1e-3) << condition;
    EXPECT_THAT(solution.notes, testing::Contains(testing::HasSubstr("change sharply")));
  }
}

TEST(SolveOnShapes, ALevelThatAWeakTermSetsIsRightOrNotClaimed) {
  const Solution solution = solve_counted(
      {square_ranges + "; x^2 + y^2 <= 1", "u_xx + u_yy = 1e-7*(u - 5) + x", "u_n = 0 on boundary"},
      1e-5, 0.5);
  const double deviation = 0.16;
  EXPECT_LE(std::abs(value_at(solution.best.network, {}) - 5) / deviation,
            std::max(1e-5, 10 * solution.best.error));
}

TEST(SolveOnShapes, AFirstOrderNeedsAllOfItsInflow) {
  const auto lacks = [](const std::string& domain, const std::string& equation,
                        const std::string& conditions) {
    const ShortProblem given{domain + "; x^2 + y^2 <= 1", equation, conditions};
    return problem::find_ill_posedness(given.problem()).has_value();
  };
  EXPECT_TRUE(lacks(square_ranges, "u_x = 1", "u = x on boundary where x > 0 and y > 0"));
  EXPECT_FALSE(lacks(square_ranges, "u_x = 1", "u = x on boundary where x > 0"));
  const std::string in_time = square_ranges + "; 0 <= t <= 1", start = "u(x, y, 0) = x; ";
  EXPECT_TRUE(lacks(in_time, "u_t + u_x = 0", start + "u = x - t on boundary where x > 0"));
  EXPECT_FALSE(lacks(in_time, "u_t + u_x = 0", start + "u = x - t on boundary where x < 0"));
  EXPECT_FALSE(lacks(in_time, "u_t = y*u_x - x*u_y", "u(x, y, 0) = x"));
}

}  // namespace
}  // namespace reprise::solve
