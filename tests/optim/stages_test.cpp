#include <cmath>

#include "optim/function.h"
#include "support/refusals.h"
#include "support/studies.h"

namespace reprise::support {
namespace {

using optim::Algorithm;
using optim::Settings;

Vector after_steps(const Settings& settings, int steps, Vector weights) {
  Function valleys = chained_valleys(weights.size());
  const auto optimizer = make_optimizer(settings, valleys, weights);
  for (int step = 0; step < steps; ++step) optimizer->step();
  return weights;
}

TEST(Stages, AreTheirOptimisersInTurnAndResumeAtAnyStep) {
  const Settings adam{.algorithm = Algorithm::adam, .decay = 0.1, .epochs = 5};
  const Settings evolution{.algorithm = Algorithm::cmaes, .epochs = 3};
  const Settings newton{Algorithm::ssbroyden}, all{.stages = {adam, evolution, newton}};
  const Vector start{-1, 0.5, 2};
  const Vector end = after_steps(newton, 4, after_steps(evolution, 3, after_steps(adam, 5, start)));
  for (int pause = 0; pause <= 12; ++pause) {
    Vector weights = start;
    Function valleys = chained_valleys(3);
    auto optimizer = make_optimizer(all, valleys, weights);
    for (int step = 0; step < 12; ++step) {
      if (step == pause) {
        const Vector saved = optimizer->save(0);
        optimizer = make_optimizer(all, valleys, weights);
        optimizer->restore(0, saved);
      }
      optimizer->step();
    }
    EXPECT_EQ(weights, end) << pause;
  }
}

TEST(Stages, OneThatCanDoNoMoreHandsOverAtOnce) {
  Function flat(1, [](const Vector& /*weights*/, Vector& gradient) { return gradient[0] = 1; });
  Vector weight{0};
  const Settings all{.stages = {{.algorithm = Algorithm::lbfgs, .epochs = 9}, {}}};
  EXPECT_EQ(make_optimizer(all, flat, weight)->step(), optim::StepResult::moved);
  EXPECT_EQ(weight[0], -0.1);
}

TEST(Adam, ItsRateFallsEvenlyToTheLastEpochAndStays) {
  Function ramp(1, [](const Vector& w, Vector& gradient) { return (gradient[0] = -1) * w[0]; });
  Vector weight{0};
  const auto optimizer = make_optimizer(
      {.algorithm = Algorithm::adam, .learning_rate = 1, .decay = 0.01, .epochs = 3}, ramp, weight);
  for (const double expected : {1.0, 1.1, 1.11, 1.12}) {
    optimizer->step();
    EXPECT_NEAR(weight[0], expected, 1e-7);
  }
}

study::Study staged_study(const std::string& stages, std::vector<std::string> overrides = {}) {
  overrides.push_back("optimizer.stages=" + stages);
  return study_from(R"toml(
    study.epochs = 100
    [problem.p]
    unknowns = ["u"]
    domain = ["0 <= t <= 1"]
    equations = ["u' = u"]
    conditions = ["u(0) = 1"])toml",
                    overrides);
}

TEST(Stages, InheritSweptConstantsUnlessTheyGiveTheirOwn) {
  const study::Study study =
      staged_study("[{ epochs = 10 }, { epochs = 20, learning_rate = 1e-3 }, { name = 'lbfgs' }]",
                   {"optimizer.name=adam", "sweep.optimizer.learning_rate=[0.1, 0.2]"});
  EXPECT_THAT(study.warnings, ::testing::IsEmpty());
  for (const study::Study& loaded : {study, study_from(study.resolved)}) {
    const std::vector<Settings>& stages = loaded.settings[1].recipe.optimizer.stages;
    ASSERT_EQ(stages.size(), 3);
    EXPECT_EQ(std::tuple(stages[0].algorithm, stages[0].learning_rate, stages[1].learning_rate),
              std::tuple(Algorithm::adam, 0.2, 1e-3));
    EXPECT_EQ(stages[2].epochs, 70);
    EXPECT_NE(fingerprint(loaded.settings[0].recipe, {}),
              fingerprint(loaded.settings[1].recipe, {}));
  }
  const study::Study swept =
      staged_study("[]", {"sweep.optimizer.stages=[[], [{ epochs = 1 }, { name = 'lm' }]]"});
  EXPECT_THAT(swept.settings[0].recipe.optimizer.stages, ::testing::IsEmpty());
  EXPECT_EQ(swept.settings[1].recipe.optimizer.stages.at(1).epochs, 99);
}

TEST(Stages, MistakesAreNamed) {
  const auto refusal = [](const std::string& stages, const std::vector<std::string>& more = {}) {
    return refusal_of([&] { staged_study(stages, more); });
  };
  expect_parts(refusal("['adam', 'lm']"), {"a table such as"});
  expect_parts(refusal("[{ name = 'adam' }, { name = 'lm' }]"), {"not the last has no `epochs`"});
  expect_parts(refusal("[{ epochs = 100 }, { name = 'lm' }]"), {"take 100 epochs", "Raise study"});
  expect_parts(refusal("[{ epochs = 10 }, { epochs = 10 }]"), {"take 20 epochs", "Leave out"});
  expect_parts(refusal("[{ nam = 'lm' }]"), {"optimizer.stages.nam"});
  expect_parts(refusal("[{ name = 'lm', decay = 0.1 }]"), {"decay has no effect on lm"});
  expect_parts(refusal("[{ name = 'cmaes', epochs = 1 }, {}]", {"network.hidden=[50, 50]"}),
               {"limit of 2,000 for CMA-ES"});
  expect_parts(refusal("[]", {"optimizer.name=ssbroyden", "network.hidden=[200, 200]"}),
               {"limit of 20,000 for self-scaled Broyden"});
  expect_parts(staged_study("[{ name = 'lm' }]", {"optimizer.name=adam"}).warnings.at(0),
               {"optimizer.name has no effect"});
  expect_parts(staged_study("[]", {"optimizer.decay=0.5"}).warnings.at(0), {"decay has no effect"});
}

}  // namespace
}  // namespace reprise::support
