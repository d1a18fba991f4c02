#include "reprise/solve/solve.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "errors.h"
#include "reprise/solve/library.h"
#include "support/studies.h"

namespace reprise::solve {
namespace {

using problem::Problem;
using support::problem_from;
using ::testing::Contains;
using ::testing::HasSubstr;

/// Ample, so that no result depends on the clock.
constexpr double ample_seconds = 200;

Problem shipped(const std::string& name) {
  const std::string file = name[0] == 'L' ? "lagaris" : "hard";
  const study::Study study =
      study::load(study::read_source(SOURCE_FOLDER "/studies/" + file + ".toml", {}));
  return *std::ranges::find(study.settings[0].problems, name, &Problem::name);
}

Problem ordinary(const std::string& domain, const std::string& equation,
                 const std::string& conditions, const std::string& rest = "") {
  return problem_from("unknowns = ['u']\ndomain = ['" + domain + "']\nequations = ['" + equation +
                      "']\nconditions = [" + conditions + "]\n" + rest);
}

void expect_solved(const Problem& problem, Options options = {}) {
  options.seconds = ample_seconds;
  const Solution solution = solve(problem, options);
  EXPECT_LE(solution.best.error, options.tolerance);
  EXPECT_LE(true_error(problem, solution.best.network), options.tolerance);
}

class ShippedCase : public ::testing::TestWithParam<std::string> {};

TEST_P(ShippedCase, ReachesTheTolerance) { expect_solved(shipped(GetParam())); }

TEST_P(ShippedCase, ReachesItWithoutAReference) {
  expect_solved(shipped(GetParam()), {.use_reference = false});
}

INSTANTIATE_TEST_SUITE_P(Solve, ShippedCase,
                         ::testing::Values("L1", "L2", "L3", "L4", "L5", "L6", "L7", "L8", "U1",
                                           "U2", "U3", "U4", "U5", "U6", "U7", "U10", "U11", "U12"),
                         [](const auto& given) { return given.param; });

TEST(Solve, TurnsToPenaltyAtACornerThatDisagrees) {
  const Solution solution = solve(shipped("U8"), {.tolerance = 1e-3, .seconds = ample_seconds});
  EXPECT_LE(solution.best.error, 1e-3);
  EXPECT_EQ(solution.best.network.model.method, problem::Method::penalty);
  EXPECT_THAT(solution.notes, Contains(HasSubstr("x = 1, t = 0")));
  EXPECT_NEAR(value_at(solution.best.network, {0, 1}), 0.36955572, 1e-3);
  EXPECT_NEAR(value_at(solution.best.network, {0.5, 0.1}), 0.91541969, 1e-3);
}

TEST(Solve, IsNotFooledByATinyLossOverALongTime) {
  const Solution solution =
      solve(shipped("U9"), {.seconds = ample_seconds, .use_reference = false});
  EXPECT_LE(solution.best.error, 1e-5);
  EXPECT_NEAR(value_at(solution.best.network, {10}), 17.444998, 1e-3);
  EXPECT_NEAR(value_at(solution.best.network, {10}, 1), 2.785150, 1e-3);
  EXPECT_NEAR(value_at(solution.best.network, {200}, 1), 11.600928, 1e-3);
}

TEST(Solve, ReachesATightTolerance) { expect_solved(shipped("L8"), {.tolerance = 1e-10}); }

TEST(Solve, FollowsGrowthFromNearlyNothing) {
  expect_solved(ordinary("0 <= t <= 40", "u_t = u*(1 - u)", "'u(0) = 1e-9'",
                         "exact = '1/(1 + (1e9 - 1)*exp(-t))'"));
}

TEST(Solve, FollowsADecayThatTurnsToGrowth) {
  expect_solved(ordinary("0 <= t <= 60", "u_t = (t - 30)*u/15", "'u(0) = 1'",
                         "exact = 'exp((t^2/2 - 30*t)/15)'"));
}

TEST(Solve, LeavesAStartAtWhichTheEquationHasNoValue) {
  expect_solved(ordinary("0 <= x <= 1", "u_xx = log(u/(2 + cos(pi*x))) - pi^2*cos(pi*x)",
                         "'u_x(0) = 0', 'u_x(1) = 0'", "exact = '2 + cos(pi*x)'"));
}

TEST(Solve, TakesTheSolutionThatIsFiniteAtTheCentre) {
  expect_solved(ordinary("0 <= r <= 1", "u_rr + u_r/r = 4", "'u(1) = 1'", "exact = 'r^2'"));
}

TEST(Solve, ResolvesAThinLayer) {
  expect_solved(ordinary("-1 <= x <= 1", "1e-5*u_xx + x*u_x = 0", "'u(-1) = -1', 'u(1) = 1'",
                         "exact = 'erf(x/sqrt(2e-5))'"));
}

TEST(Solve, MeetsANonlinearCondition) {
  expect_solved(ordinary("0 <= x <= 1", "u_xx = u",
                         "'u(0) = 1', 'u_x(1) + u(1)^4 = exp(1) + exp(4)'", "exact = 'exp(x)'"));
}

TEST(Solve, FindsTheTemperatureOfAWallThatOnlyRadiates) {
  expect_solved(ordinary("0 <= x <= 0.02", "15*u_xx + 1e6 = 0",
                         "'u_x(0) = 0', '-15*u_x(0.02) = 5.67e-8*(u(0.02)^4 - 300^4)'",
                         "exact = '(2e4/5.67e-8 + 300^4)^0.25 + 1e6*(0.02^2 - x^2)/30'"));
}

TEST(Solve, JudgesFourVariablesByItself) {
  expect_solved(problem_from(R"toml(
    unknowns = ["u"]
    domain = ["0 <= x <= 1", "0 <= y <= 1", "0 <= z <= 1", "0 <= t <= 1"]
    equations = ["u_t + u_x + u_y - u_z + u = 0"]
    conditions = ["u(0, y, z, t) = exp(-t)*sin(y + z - t)", "u(x, 0, z, t) = exp(-t)*sin(x + z - t)",
                  "u(x, y, 1, t) = exp(-t)*sin(x + y + 1 - t)", "u(x, y, z, 0) = sin(x + y + z)"]
    exact = "exp(-t)*sin(x + y + z - t)")toml"),
                {.tolerance = 1e-4, .use_reference = false});
}

TEST(Solve, TakesTheBranchOfTheGuess) {
  const auto peak = [](const std::string& guess) {
    const Problem bratu =
        ordinary("0 <= x <= 1", "u_xx + exp(u) = 0", "'u(0) = 0', 'u(1) = 0'", guess);
    return value_at(solve(bratu, {.seconds = ample_seconds}).best.network, {0.5});
  };
  EXPECT_NEAR(peak(""), 0.140539, 1e-5);
  EXPECT_NEAR(peak("guess = '16*x*(1 - x)'"), 4.091467, 1e-4);
}

TEST(Solve, NeverReadsExact) {
  Problem problem = shipped("L6");
  const Solution informed = solve(problem, {.seconds = ample_seconds});
  problem.exact[0].formula = 7.0;
  const Solution misled = solve(problem, {.seconds = ample_seconds});
  EXPECT_EQ(informed.best.network.weights, misled.best.network.weights);
  EXPECT_EQ(informed.best.error, misled.best.error);
}

// However far these get in their time, they must not claim a solution that does not exist.
TEST(Solve, ClaimsNothingWhereThereIsNoSolution) {
  for (const Problem& problem :
       {ordinary("0 <= t <= 2", "u_t = u^2", "'u(0) = 1'"),
        ordinary("0 <= x <= 1", "u_xx + 3.53*exp(u) = 0", "'u(0) = 0', 'u(1) = 0'")}) {
    EXPECT_GT(solve(problem, {.tolerance = 1e-4, .seconds = 0.5}).best.error, 1e-4);
  }
}

auto entry_of(const std::string& name, const Solution& solution) {
  return train::member_of(solution.best.network, name, solution.best.error);
}

/// Solves `target` from a library that holds the solution of `like`.
void expect_head_start(const Problem& like, const Problem& target, double tolerance) {
  Options options{.tolerance = tolerance, .seconds = ample_seconds};
  const Solution known = solve(like, options);
  const std::vector library{entry_of("like", known)};
  LibraryChoice choice = choose_from_library(target, library);
  EXPECT_THAT(choice.account, HasSubstr("the layout of like"));
  options.head_start = std::move(choice.head_start);
  const Solution solution = solve(target, options);
  EXPECT_LE(solution.best.error, tolerance);
  EXPECT_LE(solution.attempts, 2);
  EXPECT_GT(known.attempts, 2);
}

TEST(Library, SkipsTheNarrowNetworks) {
  expect_head_start(shipped("U4"), shipped("U4"), 1e-5);
  const auto layer = [](const std::string& width) {
    return ordinary("-1 <= x <= 1", width + "*u_xx + x*u_x = 0", "'u(-1) = -1', 'u(1) = 1'");
  };
  expect_head_start(layer("1e-5"), layer("1.1e-5"), 1e-5);
}

TEST(Library, FallsBackToScratch) {
  const std::vector library{entry_of("waves", solve(shipped("U6"), {.seconds = ample_seconds}))};
  const LibraryChoice choice = choose_from_library(shipped("U3"), library);
  EXPECT_FALSE(choice.head_start);
  EXPECT_THAT(choice.account, HasSubstr("from scratch"));
}

}  // namespace
}  // namespace reprise::solve
