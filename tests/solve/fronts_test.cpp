#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "errors.h"
#include "reprise/problem/notation.h"
#include "reprise/solve/deep.h"
#include "reprise/solve/library.h"
#include "reprise/train/windows.h"
#include "support/studies.h"

namespace reprise::solve {
namespace {

using problem::Problem;
using support::problem_from;

double error_in(const Problem& problem, const Network& network, const std::string& text = "u") {
  expr::Scope scope = problem::scope_of(problem);
  return true_error(problem, network, expr::parse({text, {}}, scope));
}

/// Without a reference, so that the estimate is the windows' own.
Network expect_marched(const Problem& problem, double tolerance = 1e-5) {
  const Solution solution =
      solve(problem, {.tolerance = tolerance, .seconds = 200, .use_reference = false});
  EXPECT_NE(solution.best.network.model.windows, nullptr);
  EXPECT_LE(solution.best.error, tolerance);
  EXPECT_LE(error_in(problem, solution.best.network), solution.best.error);
  return solution.best.network;
}

Problem moving_front() {
  return problem_from(R"toml(
    unknowns = ["u"]
    domain = ["-1 <= x <= 1", "0 <= t <= 1"]
    equations = ["u_t + u*u_x = 0.01*u_xx"]
    conditions = ["u(-1, t) = 1", "u(1, t) = 0", "u(x, 0) = (1 - tanh(25*x + 5))/2"]
    exact = "(1 - tanh(25*(x - t/2) + 5))/2")toml");
}

TEST(Windows, FollowAFrontAndGiveAnyFormulaOfIt) {
  const Problem problem = moving_front();
  const Network network = expect_marched(problem);
  for (const char* formula : {"u_t", "u_xx", "u*u_xt + sin(t)", "u - u(x, 0.8) + u(0.1, t)"})
    EXPECT_LT(error_in(problem, network, formula), 1e-3) << formula;
}

TEST(Windows, GoFirstIfALibraryHasThem) {
  const Problem problem = moving_front();
  Options options{.tolerance = 1e-3, .seconds = 200};
  const Solution alone = solve(problem, options);
  options.head_start =
      choose_from_library(problem, {train::member_of(alone.best.network, "", alone.best.error)})
          .head_start;
  const Solution started = solve(problem, options);
  EXPECT_LE(started.best.error, 1e-3);
  EXPECT_LT(started.attempts, alone.attempts);
}

TEST(Windows, SmoothAStepInTheInitialState) {
  const Problem problem = problem_from(R"toml(
    unknowns = ["u"]
    domain = ["-1 <= x <= 1", "0 <= t <= 1"]
    equations = ["u_t + u*u_x = 0.02*u_xx"]
    conditions = ["u(-1, t) = 1", "u(1, t) = 0", "u(x, 0) = if(x < 0, 1, 0)"])toml");
  const Attempt best = solve(problem, {.tolerance = 1e-3, .seconds = 60}).best;
  EXPECT_LE(best.error, 1e-3);
  // By symmetry, the middle of the front moves at the speed 1/2.
  EXPECT_NEAR(value_at(best.network, {0.25, 0.5}), 0.5, 2e-3);
}

TEST(Windows, CarryAPeriodicWaveFarBackwardInTime) {
  const Network network = expect_marched(problem_from(R"toml(
    unknowns = ["u"]
    domain = ["-8 <= s <= 0", "0 <= x <= 1"]
    equations = ["u_s + u_x = 0"]
    conditions = ["u(s, 1) = u(s, 0)", "2*u(0, x) = 2*exp(3*cos(2*pi*x))"]
    exact = "exp(3*cos(2*pi*(x - s)))")toml"));
  EXPECT_EQ(network.model.shape.activation, network::Activation::sin);
}

TEST(Windows, TakeSecondDerivativesByTimeAndAnUnknownWithoutAny) {
  expect_marched(problem_from(R"toml(
    unknowns = ["u", "force"]
    domain = ["-20 <= x <= 20", "0 <= t <= 15"]
    equations = ["u_tt = u_xx + force", "force = -sin(u)"]
    conditions = ["u(-20, t) = 0", "u_x(20, t) + 0.8*u(20, t) = 0", "u(x, 0) = 0",
                  "u_t(x, 0) = 3.2/cosh(0.8*x)"]
    exact = ["4*atan(4/3*sin(0.6*t)/cosh(0.8*x))", "-sin(4*atan(4/3*sin(0.6*t)/cosh(0.8*x)))"]
    )toml"),
                 1e-4);
}

// A mesh that follows the residual is drawn to the walls here.
TEST(Windows, ReflectAPulseBetweenWalls) {
  const Problem problem = problem_from(R"toml(
    unknowns = ["u"]
    domain = ["-1 <= x <= 1", "0 <= t <= 6"]
    equations = ["u_tt = u_xx"]
    conditions = ["u(-1, t) = 0", "u(1, t) = 0", "u(x, 0) = exp(-200*x^2)", "u_t(x, 0) = 0"]
    )toml");
  const Attempt best = solve(problem, {.seconds = 2, .counts_seconds = true}).best;
  EXPECT_LE(best.error, 1e-5);
  EXPECT_NEAR(value_at(best.network, {0.05, 6}), -std::exp(-0.5), 1e-4);
}

TEST(Windows, TakeTwoSpaceVariables) {
  expect_marched(problem_from(R"toml(
    unknowns = ["u"]
    domain = ["0 <= x <= 1", "0 <= y <= 1", "0 <= t <= 10"]
    equations = ["u_tt = u_xx + u_yy"]
    conditions = ["u(0, y, t) = 0", "u_x(1, y, t) = 0", "u(x, 0, t) = 0", "u(x, 1, t) = 0",
                  "u(x, y, 0) = sin(1.5*pi*x)*sin(2*pi*y)", "u_t(x, y, 0) = 0"]
    exact = "sin(1.5*pi*x)*sin(2*pi*y)*cos(2.5*pi*t)")toml"),
                 1e-3);
}

TEST(Windows, TakeWavesBetweenMovingWallsInThePlane) {
  expect_marched(problem_from(R"toml(
    unknowns = ["u"]
    domain = ["0 <= x <= 1", "0 <= y <= 1", "0 <= t <= 6"]
    parameters = { w = "t^2 + x*t + sin(3*pi*x)*sin(4*pi*y)*sin(5*pi*t)" }
    equations = ["u_tt = u_xx + u_yy + 2"]
    conditions = ["u = w on boundary", "u(x, y, 0) = 0", "u_t(x, y, 0) = diff(w, t)"]
    exact = "w")toml"),
                 1e-3);
}

TEST(Windows, StopAtAFlash) {
  const Problem problem = problem_from(R"toml(
    unknowns = ["u"]
    domain = ["0 <= x <= 1", "0 <= t <= 1"]
    equations = ["u_t = u_xx + cos(pi*x)*1e6*sqrt(max(0, 1 - ((t - 0.6)*1e6)^2))"]
    conditions = ["u_x(0, t) = 0", "u_x(1, t) = 0", "u(x, 0) = cos(pi*x)"])toml");
  const Solution solution =
      solve(problem, {.tolerance = 1e-4, .seconds = 200, .use_reference = false});
  EXPECT_LE(solution.best.error, 1e-4);
  EXPECT_NEAR(value_at(solution.best.network, {0, 0.7}),
              std::exp(-0.7 * M_PI * M_PI) + M_PI / 2 * std::exp(-0.1 * M_PI * M_PI), 1e-4);
}

TEST(Windows, PassOnTheWholeOfABlow) {
  expect_marched(problem_from(R"toml(
    unknowns = ["u"]
    domain = ["0 <= x <= 1", "0 <= t <= 1"]
    equations = ["u_tt = u_xx + sin(pi*x)*1e6*sqrt(max(0, 1 - ((t - 0.4)*1e6)^2))"]
    conditions = ["u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = 0", "u_t(x, 0) = 0"]
    exact = "sin(pi*x)*sin(pi*max(t - 0.4, 0))/2")toml"),
                 1e-4);
}

// Wide windows and few units would both lose the faint wave, and so agree.
TEST(Windows, KeepAFaintFastWave) {
  expect_marched(problem_from(R"toml(
    unknowns = ["u"]
    domain = ["0 <= x <= 2*pi", "0 <= t <= 1"]
    equations = ["u_t + u_xxx/50 = 0"]
    conditions = ["u(0, t) = u(2*pi, t)", "u_x(0, t) = u_x(2*pi, t)", "u_xx(0, t) = u_xx(2*pi, t)",
                  "u(x, 0) = sin(x) + 1e-4*sin(30*x)"]
    exact = "sin(x + t/50) + 1e-4*sin(30*x + 540*t)")toml"));
}

TEST(Windows, ClaimNothingOfAShockOrABlowUp) {
  for (const std::string equation : {"u_t + 5*u*u_x = 0", "u_t = 9*u^3"}) {
    const Problem problem = problem_from(R"toml(
      unknowns = ["u"]
      domain = ["0 <= x <= 2*pi", "0 <= t <= 1"]
      conditions = ["u(0, t) = u(2*pi, t)", "u(x, 0) = sin(x)"]
      equations = [")toml" + equation + "\"]");
    EXPECT_GT(solve(problem, {.tolerance = 1e-3, .seconds = 1, .use_reference = false}).best.error,
              1e-3)
        << equation;
  }
}

TEST(DeepTraining, FindsAFrontAndGivesAHeadStart) {
  const Problem problem = moving_front();
  train::Model model = deep_model(train::make_model(problem, {}, problem::Method::trial));
  model.problem.sample.value().interior = 1000;
  DeepTraining training(model, 0);
  EXPECT_TRUE(training.advance(1500));
  EXPECT_LT(error_in(problem, training.network()), 1e-2);

  const Solution solution =
      solve(problem, {.tolerance = 1e-2, .seconds = 200, .head_start = training.network()});
  EXPECT_EQ(solution.attempts, 1);
  EXPECT_EQ(solution.best.network.model.shape, model.shape);
}

}  // namespace
}  // namespace reprise::solve
