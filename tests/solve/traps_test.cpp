// Problems on which two solvers can agree and both be wrong. tests/benchmarks/traps.py has more.

#include <gmock/gmock.h>

#include <cmath>

#include "errors.h"
#include "reprise/expr/program.h"
#include "reprise/problem/variation.h"
#include "reprise/solve/solve.h"
#include "support/short_problem.h"

namespace reprise::solve {
namespace {

using support::ShortProblem;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string unit_range = "0 <= x <= 1", unit_strip = "0 <= x <= 1; 0 <= t <= 1";

/// With and without the reference. A constant unknown goes by the variation of the first.
void expect_right(const ShortProblem& text) {
  const problem::Problem problem = text.problem();
  const problem::Points points = problem.domain.scattered(300, 777);
  for (const bool use_reference : {true, false}) {
    SCOPED_TRACE(text.equations + (use_reference ? "" : ", without a reference"));
    const Solution solution = solve(problem, {.seconds = 200, .use_reference = use_reference});
    EXPECT_LE(solution.best.error, 1e-5);
    const auto& [model, weights] = solution.best.network;
    const double size =
        problem::standard_deviation(expr::evaluate(problem.exact[0].formula, points.list()));
    for (int k = 0; k < std::ssize(problem.exact); ++k) {
      const expr::Expr error = expr::Expr::field({k}) - problem.exact[k].formula;
      EXPECT_THAT(train::evaluate(model, weights, {&error, 1}, points)[0],
                  ::testing::Each(::testing::DoubleNear(0, 5e-5 * size)));
    }
  }
}

TEST(Traps, AShortDose) {
  expect_right({"0 <= t <= 3600", "u' = exp(-((t - 1234.5)/0.05)^2)/(0.05*sqrt(pi))", "u(0) = 1",
                "1.5 + erf((t - 1234.5)/0.05)/2"});
  expect_right(
      {unit_range, "u' = 1e8*(1 - tanh((x - 0.5)*1e8)^2)", "u(0) = 0", "1 + tanh((x - 0.5)*1e8)"});
  expect_right({unit_range, "u' = 1 + 1e3*(heaviside(x - 0.3) - heaviside(x - 0.300001))",
                "u(0) = 0", "x + 1e3*min(1e-6, max(0, x - 0.3))"});
}

TEST(Traps, APointLoadThatIsSmallBesideTheRest) {
  expect_right({unit_range, "u'' = 2 + 1e4/cosh((x - 0.3)*1e7)^2", "u(0) = 3e-4; u(1) = 1.0007",
                "x^2 + 1e-3*abs(x - 0.3)"});
}

TEST(Traps, AWallOfTwoMaterials) {
  expect_right({unit_range, "(u'/(3 + 2*tanh((x - 0.4)*1e6)))' = 0", "u(0) = 0.8; u(1) = 4.2",
                "3*x + 2*abs(x - 0.4)"});
  expect_right({unit_range, "((1 + 1/(1 + exp((0.4 - x)*1e7)))*u')' = 0", "u(0) = 0; u(1) = 0.7",
                "min(x, 0.2 + x/2)"});
}

TEST(Traps, AnInsulatingFilm) {
  expect_right({unit_range, "q = u'/(1 + 1e6/cosh((x - 0.4)*1e6)^2); q' = 0", "u(0) = -1; u(1) = 2",
                "x + tanh((x - 0.4)*1e6); 1", "u;q"});
}

TEST(Traps, AFlashThatHeatsARod) {
  expect_right({unit_strip, "u_t = u_xx + 1e5/cosh((t - 0.4)*1e5)^2",
                "u(x, 0) = -1; u_x(0, t) = 0; u_x(1, t) = 0", "tanh((t - 0.4)*1e5)"});
}

TEST(Traps, ASmallSignalOnALargeOffset) {
  expect_right({"0 <= t <= 20", "u'' + 25*(u - 101325) = 0", "u(0) = 101325.1; u'(0) = 0",
                "101325 + 0.1*cos(5*t)"});
  expect_right({unit_strip, "u_t = u_xx/pi^2",
                "u_x(0, t) = 0; u_x(1, t) = 0; u(x, 0) = 1e6 + cos(pi*x)",
                "1e6 + cos(pi*x)*exp(-t)"});
}

TEST(Traps, AnUnknownThatIsZeroOrConstant) {
  expect_right({unit_range, "u'' + 9*sin(3*x) = v; v'' = v + sin(3*x) - u",
                "u(0) = 0; u(1) = sin(3); v(0) = 0; v'(1) = 0", "sin(3*x); 0", "u;v"});
  expect_right({unit_range, "u' = v*cos(v*x); v' = 0", "u(0) = 0; v(1) = 2", "sin(2*x); 2", "u;v"});
}

// However far these get in their time, they must claim nothing.
TEST(Traps, WhatCannotBeResolvedIsNamed) {
  const std::vector<std::pair<ShortProblem, std::string>> causes{
      {{unit_strip, "u_t = 1 + 1e8/cosh((t - 0.3 - x/3)*1e8)", "u(x, 0) = x"},
       "too fine to sample"},
      {{unit_strip, "u_tt + u_xx = cos(pi*x)*1e4*sqrt(max(0, 1 - ((t - 0.6)*1e6)^2))",
        "u(x, 0) = cos(pi*x); u(x, 1) = 0; u_x(0, t) = 0; u_x(1, t) = 0"},
       "near t = 0.6"},
      {{unit_range, "(1 + 1e7*exp(-((u - 0.3)*1e7)^2))*u' = 1", "u(0) = 0"}, "peak too narrow"},
      {{unit_strip, "u_t + u*u_x = 0", "u(x, 0) = 1; u(1, t) = 1"}, "outflow"}};
  for (const auto& [text, cause] : causes) {
    const Solution solution =
        solve(text.problem(), {.tolerance = 1e-4, .seconds = 1, .use_reference = false});
    EXPECT_GT(solution.best.error, 1e-4) << text.equations;
    EXPECT_THAT(solution.notes, Contains(HasSubstr(cause)));
  }
}

// Each solution stops or bends at a value that is too narrow for any solver's samples.
TEST(Traps, ANarrowPeakInAFunctionOfTheUnknownsIsNotPassedOver) {
  const std::vector<ShortProblem> traps{
      {unit_range, "u' = 1 - 1.5*exp(-((u - 0.5)*1e6)^2)", "u(0) = 0"},
      {unit_range, "u' = tanh(((u - 0.43)*1e6)^2)", "u(0) = 0"},
      {unit_range, "u' = 1 + 90*(x - 0.2)^2 - 1.5*exp(-((u - 0.44)*1e6)^2)", "u(0) = 0"},
      {unit_range, "u'' = 1 - 1.5*exp(-((u' - 0.37)*1e6)^2)", "u(0) = 0; u'(0) = 0"},
      {unit_range, "((2 + tanh((u - 0.5)*1e6))*u')' = 0", "u(0) = 0; u(1) = 1"}};
  for (const ShortProblem& text : traps) {
    const Solution solution = solve(text.problem(), {.seconds = 1});
    EXPECT_EQ(solution.reference.kind, reference::Kind::none) << text.equations;
    EXPECT_GT(solution.best.error, 1e-2) << text.equations;
    EXPECT_THAT(solution.notes, Contains(HasSubstr("peak too narrow"))) << text.equations;
  }
}

TEST(Advice, OffersNoGuessForALinearProblem) {
  const ShortProblem wild{unit_range, "u'' + 1e8*u = 0", "u(0) = 1; u(1) = 0"};
  const Solution solution = solve(wild.problem(), {.seconds = 0.1});
  EXPECT_THAT(solution.notes, ::testing::ElementsAre(Not(HasSubstr("guess"))));
}

TEST(Stop, KeepsTheBestSoFar) {
  std::vector<double> errors;
  const Options options{
      .tolerance = 1e-14,
      .seconds = 200,
      .use_reference = false,
      .progress = [&](const Attempt& attempt) { errors.push_back(attempt.error); },
      .is_stopped = [&] { return errors.size() >= 3; }};
  const Solution solution =
      solve(ShortProblem{unit_range, "1e-4*u'' = u'", "u(0) = 0; u(1) = 1"}.problem(), options);
  EXPECT_EQ(solution.attempts, 3);
  EXPECT_EQ(solution.best.error, std::ranges::min(errors));
}

// No reference tells these from constants: a body that is nearly at one temperature, and an unknown
// that is a billion times smaller than its equation suggests.
TEST(Traps, AFaintVariationThatIsNoConstant) {
  const std::string disc = "-1 <= x <= 1; -1 <= y <= 1; x^2 + y^2 <= 1";
  for (const ShortProblem& faint : std::vector<ShortProblem>{
           {disc, "u_xx + u_yy = -2.5e-4", "u_n = 1.25e-6*(300 - u) on boundary",
            "400 + 2.5e-4*(1 - x^2 - y^2)/4"},
           {disc, "u_xx + u_yy = 0; v_xx + v_yy = 1e9*(u - x) + 1",
            "u = x on boundary; v = 0 on boundary", "x; (x^2 + y^2 - 1)/4", "u;v"}}) {
    const problem::Problem problem = faint.problem();
    const Attempt best =
        solve(problem, {.tolerance = 1e-4, .seconds = 1, .counts_seconds = true}).best;
    EXPECT_GE(best.error, std::min(true_error(problem, best.network), 1e-4)) << faint.equations;
  }
}

}  // namespace
}  // namespace reprise::solve
