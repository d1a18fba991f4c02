// Conduction through materials of very different conductivity.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "reprise/problem/grids.h"
#include "reprise/problem/side_scales.h"
#include "reprise/train/trainer.h"
#include "support/studies.h"

namespace reprise::train {
namespace {

using problem::Method;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

problem::Problem wall(const std::string& conductivity, const std::string& conditions,
                      const std::string& more = "", const std::string& right_side = "0") {
  return support::problem_from(fmt::format(R"toml(
    unknowns = ["T"]
    domain = ["0 <= x <= 1", "0 <= y <= 1"]
    parameters.k = "{}"
    equations = ["diff(k*T_x, x) + diff(k*T_y, y) = {}"]
    conditions = [{}]
    {})toml",
                                           conductivity, right_side, conditions, more));
}

const std::string insulated = "'T_x(0, y) = 0', 'T_x(1, y) = 0', 'T(x, 0) = 20', ";
const std::string periodic = "'T(0, y) = T(1, y)', 'T_x(0, y) = T_x(1, y)', 'T(x, 0) = 20', ";
const std::string two_layers = "if(y < 0.4, 1, 512)";

std::vector<double> variations(const problem::Problem& problem) {
  return scales_by_side(problem).value().variations;
}

TEST(SideScales, AGoodConductorVariesLittleWhereAPoorOneLimitsItsFlux) {
  const problem::Problem heated = wall(two_layers, insulated + "'512*T_y(x, 1) = 100'");
  EXPECT_THAT(variations(heated), UnorderedElementsAre(1, 1.0 / 512));
  EXPECT_NEAR(scales_by_side(heated).value().scales.unknown[0], 40, 15);
  EXPECT_THAT(variations(wall(two_layers, insulated + "'T(x, 1) = 0'")),
              UnorderedElementsAre(1, 1.0 / 512));
  EXPECT_THAT(
      variations(wall("if(y < 0.3, 1, if(y < 0.6, 16, 512))", insulated + "'T_y(x, 1) = 1'")),
      UnorderedElementsAre(1, 1.0 / 16, 1.0 / 512));
}

TEST(SideScales, ItVariesFullyWhereItsOwnConditionsOrSourcesSaySo) {
  const std::string along = "'T(0, y) = 0', 'T(1, y) = 1', 'T_y(x, 0) = 0', 'T_y(x, 1) = 0'";
  EXPECT_THAT(variations(wall(two_layers, along)), ElementsAre(1, 1));
  EXPECT_THAT(variations(wall(two_layers, insulated + "'T(x, 1) = 20'", "", "if(y < 0.4, 0, 1)")),
              ElementsAre(1, 1));
  EXPECT_FALSE(scales_by_side(wall(two_layers, insulated + "'T_y(x, 1) = 1'", "", "1e4*T")));
}

TEST(SideScales, LeaveTheConditionsOfATrialSolutionExact) {
  for (const char* conductivity : {"if(y < 0.4, 1, 512)", "if(x + y < 1.3, 1, 512)",
                                   "if((x - 0.5)^2 + (y - 0.5)^2 < 0.1, 100, 1)"}) {
    for (const std::string& others : {insulated, periodic}) {
      const Model model =
          make_model(wall(conductivity, others + "'T_y(x, 1) = cos(2*pi*x)'"), {}, Method::trial);
      EXPECT_LT(std::ranges::min(model.side_variations), 0.1);
      for (const problem::Condition& condition : model.problem.conditions) {
        EXPECT_THAT(evaluate(model, random_weights(model, 1), {&condition.formula, 1},
                             model.problem.domain.landmarks(condition.part))[0],
                    ::testing::Each(::testing::DoubleNear(0, 1e-10)))
            << conductivity << ", " << condition.text;
      }
    }
  }
}

TEST(SideScales, LetALayeredWallTrainUnderBothMethods) {
  for (const std::string& others : {insulated, periodic}) {
    const problem::Problem problem =
        wall(two_layers, others + "'512*T_y(x, 1) = 100'",
             "guess = '20 + 50*y'\nexact = '20 + 100*if(y < 0.4, y, 0.4 + (y - 0.4)/512)'");
    for (const Method method : {Method::penalty, Method::trial}) {
      const Model model = make_model(problem, {.optimizer = {optim::Algorithm::lm}}, method);
      const network::Weights start = random_weights(model, 0);
      Trainer trainer(model, reference::find_reference(problem));
      EXPECT_LT(trainer.train({&start, 1}, {100, {}})[0].errors.relative_rms, 1e-3) << others;
    }
  }
}

}  // namespace
}  // namespace reprise::train
