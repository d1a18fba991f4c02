#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "reprise/study/plan.h"
#include "support/refusals.h"
#include "support/studies.h"

namespace reprise::study {
namespace {

using support::expect_parts;
using Texts = std::vector<std::string>;

const std::string spring = R"([problem.spring]
unknowns = ["u"]
domain = ["0 <= t <= 1"]
equations = ["u'' + omega^2*u = 0"]
conditions = ["u(0) = 1", "u'(0) = 0"]
parameters = { omega = 2 }
)";

/// Lines 2 to 5 hold the lists, and any further keys start on line 6.
std::string problem_of(const Texts& unknowns, const Texts& domain, const Texts& equations,
                       const Texts& conditions, const std::string& more = "") {
  return fmt::format(
      "[problem.p]\nunknowns = {}\ndomain = {}\nequations = {}\nconditions = {}\n{}\n", unknowns,
      domain, equations, conditions, more);
}

std::string ode(const std::string& equation, const Texts& conditions,
                const std::string& more = "") {
  return problem_of({"u"}, {"0 <= x <= 1"}, {equation}, conditions, more);
}

std::string pde(const std::string& equation, const Texts& conditions,
                const std::string& more = "") {
  return problem_of({"u"}, {"0 <= x <= 1", "0 <= t <= 1"}, {equation}, conditions, more);
}

std::string refusal(const std::string& toml, const Texts& overrides = {}) {
  return support::refusal_of([&] {
    const Study study = support::study_from(toml, overrides);
    make_plan(study);
    validate(study);
  });
}

std::string warnings(const std::string& toml, const Texts& overrides = {}) {
  return fmt::format("{}", fmt::join(validate(support::study_from(toml, overrides)), "\n"));
}

const Texts penalty{"study.methods=penalty"};

TEST(BadInput, AGuessWithAKinkIsRefusedUnderPenaltyToo) {
  const std::string toml = ode("u'' + u^3 = 1", {"u(0) = 0", "u(1) = 0"}, "guess = 'abs(x - 0.5)'");
  expect_parts(refusal(toml, penalty), {"study.toml", "guess"});
}

TEST(BadInput, AMisspeltNameGetsTheNearest) {
  EXPECT_EQ(refusal(spring + "[study]\nepohcs = 3"),
            "study.toml:8:1: unknown key 'study.epohcs'\n  Did you mean 'epochs'?");
  expect_parts(refusal(spring + "[optimiser]"), {":7:", "'optimizer'"});
  expect_parts(refusal(spring + "exakt = 't'"), {":7:", "problem.spring.exakt", "'exact'"});
  expect_parts(refusal(spring + "seeds = 3"), {":7:", "study.seeds"});
  expect_parts(refusal(spring + "[study]\nmethods = ['trail']"), {":8:", "'trial'"});
  expect_parts(refusal(spring + "[problem.b]\nextends = 'sprng'"),
               {":8:", "unknown problem", "'spring'"});
  expect_parts(refusal(spring + "[[transfer]]\nsources = 'sping'"), {":8:", "'spring'"});
  expect_parts(refusal(spring + "[sweep]\n'network.hiden' = [1]"), {":8:", "'network.hidden'"});
  expect_parts(refusal(spring + "vary.omega = { from = 1, to = 2, cuont = 3 }"),
               {":7:", "'count'"});
  expect_parts(refusal(spring, {"study.seed=3"}), {"--set study.seed=3: ", "'seeds'"});
  expect_parts(refusal(spring, {"problem.sprin.points=3"}), {"unknown problem", "'spring'"});
  expect_parts(refusal(spring, {"problem.spring.equations=u'' = omgea*u"}),
               {"unknown name", "'omega'"});
}

TEST(BadInput, AMisspeltParameterNeverLeavesTheRightOneUnchanged) {
  const Texts said{"no formula uses the parameter 'omeg'", "Did you mean 'omega'?"};
  expect_parts(refusal(spring + "[problem.b]\nextends = 'spring'\nparameters.omeg = 3"), said);
  expect_parts(refusal(spring + "vary.omeg = [1, 2]"), said);
  expect_parts(refusal(spring + "[sweep]\n'problem.spring.parameters.omeg' = [1, 2]"), said);
  expect_parts(refusal(spring, {"problem.spring.parameters.omeg=3"}), said);
  expect_parts(
      warnings(spring + "[problem.b]\nextends = 'spring'\nparameters.period = '2*pi/omega'"),
      {":9:", "'period'"});
}

TEST(BadInput, ASyntaxErrorHasItsColumn) {
  expect_parts(refusal(ode("u' = 2x", {})), {"study.toml:4:21: problem p:", "2*x"});
  expect_parts(refusal(ode("u' = sin x", {})), {"study.toml:4:20:", "sin(x)"});
  expect_parts(refusal(ode("u' = 0,5*u", {})), {"study.toml:4:21:", "decimal comma"});
  expect_parts(refusal(spring + "points = = 3"),
               {"study.toml:7:10:", "not valid TOML", "points = = 3\n"});
}

TEST(BadInput, TheUsualSlipsInTomlAreNamed) {
  expect_parts(refusal(spring + "[study]\npenalty = 0,5"), {":8:", "decimal comma"});
  expect_parts(refusal("a = { k = 0,5 }"), {":1:", "decimal comma"});
  expect_parts(refusal(spring, {"study.penalty=0,5"}), {"decimal comma"});
  expect_parts(refusal("a = { k = −1 }"), {"Unicode minus"});
  expect_parts(refusal("a = { α = 1 }"), {"\"α\" = 0.1"});
  expect_parts(refusal("a = “u”"), {"straight quotes"});
  expect_parts(refusal("# old\ra = 1\r"), {"line ends"});
  expect_parts(refusal("a = 2*pi"), {"in quotes"});
  expect_parts(refusal("a = { b = 1,\n c = 2 }"), {"on one line"});
  expect_parts(refusal("a = 'caf\xe9 '"), {"UTF-8"});
  expect_parts(refusal(std::string("\xff\xfe"
                                   "a\0",
                                   4)),
               {"UTF-16"});
  expect_parts(refusal(""), {"no problem"});
  expect_parts(refusal("[problem]\nunknowns = ['u']"), {":2:", "[problem.NAME]"});
  expect_parts(warnings(spring + "vary.omega = [1,5, 2,25]"), {":7:", "decimal comma"});
  EXPECT_EQ(warnings(spring + "vary.omega = [1,2,4]"), "");
  expect_parts(support::refusal_of([] { read_source("absent.toml", {}); }),
               {"absent.toml: ", "No such file"});
  expect_parts(support::refusal_of([] { read_source(SOURCE_FOLDER, {}); }), {"directory"});
}

TEST(BadInput, AValueOfTheWrongKindIsShownWithWhatIsAccepted) {
  expect_parts(refusal(spring, {"study.epochs=1.5"}),
               {"study.epochs cannot be 1.5", "whole number"});
  expect_parts(refusal(spring, {"study.seeds=0"}), {"from 1 to"});
  expect_parts(refusal(spring, {"study.seeds=[1, 2, 1]"}), {"1 is listed twice"});
  expect_parts(refusal(spring, {"study.methods=[]"}), {"at least one"});
  expect_parts(refusal(spring, {"study.penalty=nan"}), {"finite"});
  expect_parts(refusal(spring, {"network.scale=true"}), {"cannot be true", R"("auto" or "none")"});
  expect_parts(refusal(spring, {"optimizer.shrink=1"}), {"(0, 1)"});
  expect_parts(refusal(spring, {"optimizer.max_step=1e-9"}),
               {"1e-09, is below optimizer.min_step"});
  expect_parts(refusal(spring, {"problem.spring.points=[3, 4]"}), {"2 counts for 1 variable"});
  expect_parts(refusal(spring, {"study.seeds"}), {"KEY=VALUE"});
  expect_parts(refusal(spring + "[sweep]\n'study.epochs' = [1, 2]"), {":8:", "cannot be swept"});
  expect_parts(refusal(spring + "vary.omega = [1, 1.0000001]"), {"six significant digits"});
  expect_parts(refusal(spring + "vary.omega = { from = 0, to = 1, count = 3, spacing = 'log' }"),
               {"reaches 0"});
  expect_parts(refusal(spring + "[problem.scratch]\nextends = 'spring'"), {":7:", "reserved"});
}

TEST(BadInput, AKeyWithoutEffectGetsAWarning) {
  expect_parts(warnings(spring, {"optimizer.learning_rate=0.1"}), {"learning_rate has no effect"});
  EXPECT_EQ(
      warnings(spring, {"optimizer.learning_rate=0.1", "sweep.optimizer.name=['lm', 'adam']"}), "");
  expect_parts(warnings(spring + "[sweep]\n'study.penalty' = [1, 2]", {"study.penalty=3"}),
               {"is swept"});
}

TEST(BadInput, AProblemMustHaveItsParts) {
  expect_parts(refusal("[problem.p]\nunknowns = 'u'"), {":1:", "`domain` is missing"});
  expect_parts(refusal(problem_of({"u"}, {"1 <= x <= 1"}, {"u' = 1"}, {})),
               {":3:", "domain is empty"});
  expect_parts(refusal(problem_of({"x"}, {"0 < x < 1"}, {"x' = 1"}, {})),
               {"both a variable and an unknown"});
  expect_parts(refusal(problem_of({"u(x)"}, {"0 < x < 1"}, {"u' = 1"}, {})), {"no arguments"});
  expect_parts(refusal(ode("x = 1", {})), {":4:", "nothing of an unknown"});
  expect_parts(refusal(ode("u' = u(0)", {})), {":4:", "Move it to `conditions`"});
  expect_parts(refusal(ode("u' = u", {"u = 1"})), {":5:", "as in u(0)"});
  expect_parts(refusal(ode("u' = u", {"u(2) = 1"})),
               {":5:", "u(2) is outside the domain", "0 <= x <= 1"});
  expect_parts(refusal(ode("u' = u", {"u(0) = u(1) + x"})), {"ambiguous"});
  expect_parts(refusal(pde("u_t = u_x", {"u(0, t) = u(x, 0)"})), {"fix different variables"});
  expect_parts(refusal(ode("u' = u", {"u(0) = 1"}, "exact = ['x', 'x']")),
               {":6:", "2 formulas for 1 unknown"});
  expect_parts(refusal(ode("u' = u", {"u(0) = 1"}, "guess = 'u'")), {":6:", "uses an unknown"});
  expect_parts(refusal(problem_of({"u", "v"}, {"0 < x < 1"}, {"u' = v"}, {})),
               {"1 equation for 2 unknowns"});
}

TEST(BadInput, CyclesAreSpeltOut) {
  expect_parts(refusal("problem.a.extends = 'b'\nproblem.b.extends = 'a'"),
               {":1:", "cycle: a -> b -> a"});
  expect_parts(refusal(ode("u' = a", {}, "parameters = { a = 'b', b = 'a' }")),
               {":6:", "cycle: a -> b -> a"});
}

TEST(BadInput, AnExactSolutionMustFit) {
  const Texts start{"u(0) = 0", "u'(0) = 1"};
  EXPECT_EQ(warnings(ode("u'' + u = 0", start, "exact = 'sin(x)'")), "");
  expect_parts(refusal(ode("u'' + u = 0", start, "exact = 'sin(1.01*x)'")),
               {":6:", "does not satisfy the equation `u'' + u = 0`", "is -0.01", "at x = 0.9"});
  expect_parts(refusal(ode("u'' + u = 0", start, "exact = '2*sin(x)'")),
               {"condition `u'(0) = 1`", "is 1 at x = 0"});
  expect_parts(refusal(ode("u' = 20*u", {"u(0) = 1"}, "exact = '2*exp(20*x)'")), {"condition"});
  expect_parts(refusal(ode("u' = 1e-9", {"u(0) = 0"}, "exact = '2e-9*x'")), {"equation"});
  expect_parts(refusal(ode("u' = 1", {"u(0) = 1e6"}, "exact = '1e6 + x + 0.01'")), {"condition"});
  expect_parts(refusal(ode("u' + u = 1e6", {"u(0) = 1e6 + 1"}, "exact = '1e6 + exp(-1.1*x)'")),
               {"equation"});
  EXPECT_EQ(warnings(ode("u' + u = 1e6", {"u(0) = 1e6 + 1"}, "exact = '1e6 + exp(-x)'")), "");
  expect_parts(refusal(ode("u' = 1", {"u(0) = 0"}, "exact = 'sqrt(x - 2)'")), {"not finite"});
  expect_parts(warnings(ode("u'' + 2*u = 0", start, "exact = 'sin(1.41421*x)/1.41421'")),
               {"more digits"});
  EXPECT_EQ(warnings(ode("u'' = 0", {"u(0) = 1", "u(1) = 1"}, "exact = 'sin(x)^2 + cos(x)^2'")),
            "");
}

TEST(BadInput, ARegularOdeNeedsItsNumberOfConditions) {
  expect_parts(refusal(ode("u'' + sin(u) = 0", {"u(0) = 1"})),
               {":5:", "too few conditions", "needs 2", "Add 1"});
  expect_parts(refusal(ode("(2 + x)*u' = u^2", {"u(0) = 1", "u(1) = 2"})),
               {"too many conditions", "Remove 1"});
  expect_parts(
      refusal(problem_of({"u", "v"}, {"0 < x < 1"}, {"u' + v' = u*v", "v' = u"}, {"u(0) = 1"})),
      {"a system of order 2"});
  expect_parts(refusal(ode("u'' = u^2", {"u(0) = 1", "2*u(0) = 3"})),
               {"both give u(0), and they differ"});
}

TEST(BadInput, ADoubtfulNumberOfConditionsGetsAWarning) {
  expect_parts(warnings(ode("x*u'' + u' = u^2", {"u(1) = 1"})), {"perhaps too few"});
  expect_parts(warnings(ode("u'' + u'/x = u^2", {"u(1) = 1"}, "grid = 'midpoints'")),
               {"perhaps too few"});
  expect_parts(warnings(pde("u_t + u*u_x = u_xx", {"u(0, t) = u(1, t)", "u(x, 0) = 1"})),
               {"order 2 in x", "periodic"});
}

TEST(BadInput, ASingularFaceNeedsNoCondition) {
  const std::string disc = "x^2*u_xx + x*u_x + u_tt = 0";
  const std::string open = warnings(pde(disc, {"u(1, t) = cos(2*pi*t)"}));
  expect_parts(open, {"order 2 in t"});
  EXPECT_THAT(open, ::testing::Not(::testing::HasSubstr("fixed values of x")));
  EXPECT_EQ(
      warnings(pde(disc, {"u(1, t) = cos(2*pi*t)", "u(x, 0) = u(x, 1)", "u_t(x, 0) = u_t(x, 1)"})),
      "");
  EXPECT_EQ(warnings(pde("u_t = diff(x*(1 - x)*u_x, x)", {"u(x, 0) = x"})), "");
  // Each axis gets its own warning, and a coefficient that vanishes may still need its condition.
  expect_parts(warnings(pde("u_xx + u_tt = u^3", {"u(1, t) = 1"})),
               {"fixed values of x", "fixed values of t"});
  expect_parts(warnings(pde("u_t = x*u_xx", {"u(x, 0) = 0", "u(1, t) = t^2"})),
               {"fixed values of x"});
}

TEST(BadInput, TooFewPointsForTheWavesGetAWarning) {
  const Texts at_rest{"u(0) = 0", "u'(0) = 1"};
  expect_parts(warnings(ode("u'' + 1000*u = 0", at_rest)), {"too few points", "about 5 waves"});
  expect_parts(warnings(ode("u'' = sin(30*x)", at_rest)), {"too few points"});
  expect_parts(warnings(problem_of({"u", "v"}, {"0 <= x <= 1"}, {"u' = v", "v' = -1000*sin(u)"},
                                   {"u(0) = 0.1", "v(0) = 0"})),
               {"about 5 waves"});
  expect_parts(warnings(pde("u_tt = 100*u_xx", {"u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = sin(pi*x)",
                                                "u_t(x, 0) = 0"})),
               {"along t for about 5 waves", "points = [10, 50]"});
  EXPECT_EQ(warnings(ode("u'' + 1000*u = 0", at_rest, "points = 100")), "");
  EXPECT_EQ(warnings(ode("u'' + 100*u' + 1000*u = 0", at_rest)), "");
}

TEST(GoodInput, ATinyMismatchAtACornerIsNone) {
  const auto heat = [](const std::string& offset, const std::string& gap) {
    return refusal(pde("u_t = u_xx", {"u(0, t) = " + offset, "u(1, t) = " + offset,
                                      fmt::format("u(x, 0) = {} + sin(pi*x) + {}", offset, gap)}),
                   {"study.methods=trial"});
  };
  EXPECT_EQ(heat("0", "3e-9"), "accepted");
  EXPECT_EQ(heat("1e6", "3e-9"), "accepted");
  expect_parts(heat("0", "1e-4"), {"corner"});
  expect_parts(heat("1e6", "1e-4"), {"corner"});
}

TEST(BadInput, ASingularLinearProblemIsRefused) {
  expect_parts(refusal(problem_of({"u", "v"}, {"pi/2 <= x <= pi"}, {"u' = v", "v' = -u"},
                                  {"u(pi/2) = 1", "v(pi) = -1"})),
               {"study.toml:", "unique"});
  expect_parts(refusal(pde("-u_xx - u_tt = 1",
                           {"u_x(0, t) = 0", "u_x(1, t) = 0", "u_t(x, 0) = 0", "u_t(x, 1) = 0"})),
               {"study.toml:", "unique"});
}

TEST(BadInput, ConditionsThatDisagreeAtACornerNeedThePenaltyMethod) {
  const std::string plate =
      pde("u_xx + u_tt = 0", {"u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = 0", "u(x, 1) = 3*x"});
  const Texts both{"study.methods=['penalty', 'trial']"};
  expect_parts(warnings(plate), {"`trial` is left out", "corner x = 1, t = 1"});
  expect_parts(refusal(plate, both),
               {":5:", "corner x = 1, t = 1", "gives 0", "gives 3", "penalty"});
  expect_parts(warnings(plate, penalty),
               {"conditions disagree at the corner x = 1, t = 1", "misses by 3"});
  const std::string robin =
      pde("u_t = u_xx", {"u_x(0, t) = 0", "u_x(1, t) = -2*u(1, t)", "u(x, 0) = 1"});
  expect_parts(refusal(robin, both), {"corner x = 1, t = 0", "penalty"});
  expect_parts(warnings(robin, penalty), {"corner x = 1, t = 0", "misses by 2"});
  expect_parts(refusal(plate + "[problem.q]\nextends = 'p'\n[[transfer]]\nchain = ['p', "
                               "'q']\nsource_method = 'trial'",
                       penalty),
               {"problem p", "corner"});
}

TEST(BadInput, ACornerThatDisagreesWithTheEquationGetsAWarning) {
  const auto heat = [](const std::string& start, const std::string& more = "") {
    return warnings(
        pde("u_t = 0.1*u_xx", {"u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = " + start}, more));
  };
  expect_parts(heat("4*x*(1 - x)"), {":4:", "the equation disagree at the corner x = 0, t = 0",
                                     "u_xx = -8", "u_t = 0", "misses by 0.8"});
  EXPECT_EQ(heat("3.2*(x - 2*x^3 + x^4)"), "");
  EXPECT_EQ(heat("1e9*sin(7*pi*x)", "points = 20"), "");
  EXPECT_THAT(heat("a*x*(1 - x)", "vary.a = { from = 1, to = 2, count = 50 }"),
              ::testing::AllOf(::testing::EndsWith("49 more variants of this problem."),
                               ::testing::Not(::testing::HasSubstr("p[a=2]"))));
}

TEST(BadInput, ACoefficientMustBeFiniteOnTheGrid) {
  const Texts centre{"u(0) = 1", "u'(0) = 0"};
  expect_parts(refusal(ode("u'' + 2*u'/x + u^5 = 0", centre, "grid = 'uniform'")),
               {":4:", "1/x is not finite at the grid point x = 0", R"(grid = "midpoints")"});
  EXPECT_EQ(warnings(ode("u'' + 2*u'/x + u^5 = 0", centre, "grid = 'midpoints'")), "");
  expect_parts(warnings(ode("u' = tan(pi*x/2)", {"u(0) = 1"})), {"x = 1", "midpoints"});
  expect_parts(refusal(ode("u' = sqrt(x - 0.5)", {"u(0) = 1"})), {"Correct the formula"});
  expect_parts(refusal(ode("u' = 1", {"u(0) = log(x)"})), {":5:", "not finite"});
  EXPECT_EQ(warnings(ode("u' = sqrt(u - 100) + exp(40*x)", {"u(0) = 200"})), "");
}

TEST(BadInput, ATransferNeedsNetworksOfOneShape) {
  const std::string two =
      spring + pde("u_t = u_x", {"u(x, 0) = 0", "u(1, t) = 0"}) + "[[transfer]]\n";
  expect_parts(refusal(two + "sources = 'spring'\ntargets = 'p'"),
               {":13:", "differ in shape", "spring has 1 variable", "p has 2 variables"});
  expect_parts(refusal(two + "chain = ['p', 'spring']"), {"differ in shape"});
  expect_parts(refusal(two + "sources = 'p'"), {"no `targets`"});
  expect_parts(refusal(two + "sources = 'p'\ntargets = 'p'"), {"only with itself"});
  expect_parts(refusal(two + "chain = ['p', 'p']"), {"from p to itself"});
  const std::string family = spring + "vary.omega = [1, 2]\n[[transfer]]\n";
  EXPECT_EQ(refusal(family + "chain = ['spring', 'spring[omega=1]']"), "accepted");
  expect_parts(refusal(family + "chain = ['spring', 'spring']"), {"to spring[omega=2] twice"});
}

TEST(GoodInput, SoundProblemsOfManyKindsPassWithoutAWord) {
  const Texts square{"0 <= x <= 1", "0 <= y <= 1"};
  const Texts cube{"0 <= x <= 1", "0 <= y <= 1", "0 <= t <= 1"};
  const Texts sound{
      ode("u'''' = -1", {"u(0) = 0", "u'(0) = 0", "u(1) = 0", "u'(1) = 0"},
          "exact = '-x^2*(1 - x)^2/24'"),
      ode("u = sin(x)", {}, "exact = 'sin(x)'"),
      ode("1e-3*u'' + u' = 0", {"u(0) = 1", "u(1) = 0"}, "exact = 'exp(-1000*x)'"),
      ode("u'' + 2*u'/x + u = 0", {"u(0) = 1", "u'(0) = 0"},
          "exact = 'sin(x)/x'\ngrid = 'midpoints'"),
      ode("u'' = 0", {"u(0) = 1e12", "u(1) = 1e12 + 1"}, "exact = '1e12 + x'"),
      ode("u'' = abs(x - 0.5)", {"u(0) = 1/48", "u(1) = 1/48"}, "exact = 'abs(x - 0.5)^3/6'"),
      ode("u'' - u = sin(2*pi*x)", {"u(0) = u(1)", "u'(0) = u'(1)"},
          "exact = '-sin(2*pi*x)/(1 + 4*pi^2)'"),
      problem_of({"u", "v"}, {"0 <= x <= 1"}, {"u' = v", "v = u^2"}, {"u(0) = 0.5"}),
      pde("u_tt = u_xx",
          {"u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = sin(pi*x)/2", "u_t(x, 0) = pi*sin(3*pi*x)"},
          "exact = 'sin(pi*x)*cos(pi*t)/2 + sin(3*pi*x)*sin(3*pi*t)/3'"),
      pde("u_t + u*u_x = 0.1*u_xx",
          {"u(0, t) = u(1, t)", "u_x(0, t) = u_x(1, t)", "u(x, 0) = sin(2*pi*x)"}),
      pde("u_t = u_xx", {"u_x(0, t) = u(0, t)", "u_x(1, t) = u(1, t)", "u(x, 0) = exp(x)"},
          "exact = 'exp(x + t)'"),
      pde("u_t + u_x = 0", {"u(0, t) = -sin(t)", "u(x, 0) = sin(x)"}, "exact = 'sin(x - t)'"),
      pde("u_t = 1e6*u_xx", {"u(0, t) = 0", "u_x(1, t) = 0", "u(x, 0) = 1e6*sin(pi*x/2)"}),
      problem_of({"u"}, square,
                 {"u_xx + u_yy + u*u_y = sin(pi*x)*(2 - pi^2*y^2 + 2*y^3*sin(pi*x))"},
                 {"u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0", "u_y(x, 1) = 2*sin(pi*x)"},
                 "exact = 'y^2*sin(pi*x)'"),
      problem_of({"u", "v"}, {"0 <= x <= 1", "0 <= t <= 1"}, {"u_t = v_x", "v_t = u_x"},
                 {"u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = sin(pi*x)", "v(x, 0) = 0"}),
      problem_of({"u"}, cube, {"u_t = u_xx + u_yy"},
                 {"u(0, y, t) = 0", "u(1, y, t) = 0", "u(x, 0, t) = 0", "u(x, 1, t) = 0",
                  "u(x, y, 0) = sin(pi*x)*sin(pi*y)"},
                 "exact = 'exp(-2*pi^2*t)*sin(pi*x)*sin(pi*y)'"),
  };
  for (const std::string& toml : sound) {
    EXPECT_EQ(support::refusal_of([&] { EXPECT_EQ(warnings(toml), ""); }), "accepted");
  }
}

TEST(BadInput, LimitsAreNamed) {
  expect_parts(refusal(pde("u_t = 1", {}, "points = 2000")),
               {":6:", "4,000,000 points", "limit of 1,000,000"});
  expect_parts(refusal(pde("u_t = 1", {}), {"error.points=2000"}), {"4,000,000 points"});
  expect_parts(refusal(spring + "[network]\nhidden = [2000, 2000]"),
               {":8:", "weights", "limit of 1,000,000"});
  expect_parts(refusal(spring, {"network.hidden=[200, 200]", "optimizer.name=lm"}), {"Levenberg"});
  expect_parts(refusal(spring, {"study.seeds=1e12"}), {"past the limit"});
  expect_parts(
      refusal(spring + "vary.omega = { from = 1, to = 2, count = 100 }", {"study.seeds=1e6"}),
      {"runs", "limit"});
  expect_parts(refusal(spring + "vary.omega = { from = 1, to = 2, count = 1000 }\nvary.b = { from "
                                "= 1, to = 2, count = 1000 }"),
               {"1,000,000 problems", "limit of 100,000"});
  expect_parts(refusal(problem_of({"u"}, {"0<x<1", "y >= 0"}, {"u_yy = 1"}, {})),
               {"unknown name 'y'", "Every range is finite"});
  Texts ranges;
  for (const char name : std::string("abcdfghkm")) ranges.push_back(fmt::format("0<{}<1", name));
  expect_parts(refusal(problem_of({"u"}, ranges, {"u = 1"}, {})), {"9 variables", "limit of 8"});
}

}  // namespace
}  // namespace reprise::study
