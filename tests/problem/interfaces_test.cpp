#include <gmock/gmock.h>

#include <cmath>

#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/kinks.h"
#include "reprise/problem/notation.h"
#include "support/refusals.h"
#include "support/shapes.h"

namespace reprise::problem {
namespace {

using ::testing::HasSubstr;

Problem conductor(const std::string& k) {
  return support::ShortProblem{support::square_ranges,
                               "diff((" + k + ")*u_x, x) + diff((" + k + ")*u_y, y) = 0",
                               "u = x on boundary"}
      .problem();
}

/// The largest jump of any of the interfaces' quantities.
double worst_jump(const Problem& problem, const std::string& solution) {
  expr::Scope scope = scope_of(problem);
  const expr::Expr formula = expr::parse({solution}, scope);
  double worst = 0;
  for (const InterfaceCondition& condition : problem.interfaces.conditions) {
    for (const double jump : expr::evaluate(problem.interfaces.jump(condition, {&formula, 1}),
                                            condition.piece.landmarks().list())) {
      worst = std::max(worst, std::abs(jump));
    }
  }
  return worst;
}

TEST(Interfaces, AnySpellingGivesAsManySidesAsThereAreParts) {
  for (const auto& [k, sides] : std::vector<std::pair<std::string, std::size_t>>{
           {"if(x > 0.2, 5, 1)", 2},
           {"3 + 2*sign(x + y)", 2},
           {"5*heaviside(x - 0.2) + heaviside(0.4 - 2*x)", 2},
           {"if(abs(y) < 0.001, 5, 1)", 3},
           {"if(x^2 + y^2 < 0.01^2, 5, 1)", 2},
           {"if(polygon(x, y, (0, 0), (0.5, 0), (0.2, 0.2), (0, 0.5)), 5, 1)", 2},
           {"if(exp(x) < 2, 5, 1)", 2},
           {"if(abs(x) < 0.4 and abs(y) < 0.3, 5, 1)", 2},
           {"if(x*x < 9, 5, 1)", 0}}) {
    const Problem problem = conductor(k);
    EXPECT_EQ(problem.interfaces.sides.size(), sides) << k;
    EXPECT_EQ(worst_jump(problem, "x + 2*y") > 1, sides > 0) << k;
  }
}

TEST(Interfaces, AThinCurvedLayerIsFoundOrRefused) {
  for (const std::string layer : {"abs(x^2 + y^2 - 0.5) < 1e-5", "(x^2 + y^2 - 0.5)^2 < 1e-10"}) {
    const Problem problem = conductor("if(" + layer + ", 1e-5, 1)");
    EXPECT_GT(worst_jump(problem, "x"), 0.5) << layer;
    EXPECT_THAT(unsampled_feature(problem).value().cause, HasSubstr("no training point")) << layer;
  }
  EXPECT_FALSE(unsampled_feature(conductor("if(x^2 + y^2 < 0.5, 5, 1)")));
  const std::string k = "if(0.64 < x^2 + y^2 + z^2 < 0.64001, 1e-5, 1)";
  const support::ShortProblem coated{
      support::square_ranges + "; -1 <= z <= 1",
      fmt::format("diff({0}*u_x, x) + diff({0}*u_y, y) + diff({0}*u_z, z) = 0", k),
      "u = x on boundary"};
  EXPECT_THAT(support::refusal_of([&] { coated.problem(); }), HasSubstr("is too thin"));
}

TEST(Interfaces, TheConditionsHoldForTheTrueSolutionAlone) {
  const std::string inside = "x^2 + y^2 < 0.25";
  const Problem disc = conductor("if(" + inside + ", 3, 1)");
  EXPECT_LT(worst_jump(disc, "if(" + inside + ", x/2, x - x/8/(x^2 + y^2))"), 1e-12);
  EXPECT_GT(worst_jump(disc, "x"), 1);
  EXPECT_GT(worst_jump(disc, "if(" + inside + ", x, 3*x)"), 0.5);
}

TEST(Interfaces, AFactorOnAWholeEquationIsNoPartOfItsFlux) {
  const auto wall = [](const std::string& equation) {
    return support::ShortProblem{"0 <= x <= 1", equation, "u(0) = 0; u(1) = 1"}.problem();
  };
  const Problem problem = wall("(if(x < 0.5, 1, 4)*u')'/if(x < 0.5, 7, 1) = 0");
  EXPECT_LT(worst_jump(problem, "if(x < 0.5, 4*x, 1.5 + x)"), 1e-12);
  EXPECT_NE(fingerprint(wall("(if(x < 0.5, 1, 4)*u')' = 0")),
            fingerprint(wall("if(x < 0.5, 1, 4)*u'' = 0")));
}

TEST(Interfaces, WhatHasNoClearMeaningIsRefused) {
  const auto refusal = [](const std::string& equation) {
    return support::refusal_of([&] {
      check_differentiated(
          support::ShortProblem{support::square_ranges, equation, "u = x on boundary"}.problem());
    });
  };
  const std::string k = "if(x + y < 0, 1, 4)";
  EXPECT_THAT(refusal("diff(" + k + "*u_x, x) + " + k + "*u_yy = 0"), HasSubstr("outside diff()"));
  EXPECT_THAT(refusal("diff(" + k + "*u_xx, x, 2) + u_yyyy = 0"), HasSubstr("twice"));
  EXPECT_THAT(refusal("diff(if(x < 0, 0, 1)*u_x, x) + u = 0"), HasSubstr("different orders"));
  EXPECT_THAT(refusal("diff((2 + sign(u))*u_x, x) + u_yy = 0"), HasSubstr("impulse"));
  EXPECT_THAT(refusal("diff((" + k + " + x/abs(x)/2)*u_x, x) + u_yy = 0"), HasSubstr("impulse"));
}

}  // namespace
}  // namespace reprise::problem
