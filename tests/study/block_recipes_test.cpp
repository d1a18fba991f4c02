#include <gmock/gmock.h>

#include "reprise/study/plan.h"
#include "support/refusals.h"
#include "support/studies.h"

namespace reprise::study {
namespace {

using support::expect_parts;
using ::testing::ElementsAre;

const std::string one_transfer = R"toml(
study = { methods = "trial", seeds = 1 }
network.hidden = [4, 3, 4]
[problem.a]
unknowns = "u"
domain = "0 <= t <= 1"
equations = "u_t = -u"
conditions = "u(0) = 1"
[problem.b]
extends = "a"
equations = "u_t = -2*u"
[[transfer]]
sources = "a"
targets = "b"
)toml";

std::vector<std::string> descriptions_of(const std::string& toml) {
  const Study study = support::study_from(toml);
  const Plan plan = make_plan(study);
  std::vector<std::string> texts;
  for (const Kind& kind : std::span(plan.kinds).first(plan.listed)) {
    if (kind.baseline >= 0) texts.push_back(describe(study, kind));
  }
  return texts;
}

TEST(BlockRecipes, EachWayOfABlockThatChangesTheTrainingGetsAControl) {
  EXPECT_THAT(
      descriptions_of(one_transfer + "freeze = [1, 0]\nreuse = ['refit', 'auto']"),
      ElementsAre("scratch -> b (trial, refit, freeze 0 1)", "a -> b (trial, refit, freeze 0 1)",
                  "scratch -> b (trial, auto, freeze 0 1)", "auto -> b (trial, auto, freeze 0 1)"));
  EXPECT_THAT(descriptions_of(one_transfer + "optimizer = { name = 'adam', learning_rate = 1e-4 }"),
              ElementsAre("scratch -> b (trial, copy, adam at 0.0001)",
                          "a -> b (trial, copy, adam at 0.0001)"));
}

TEST(BlockRecipes, KeysThatChangeNothingKeepTheIdentity) {
  const Plan plain = make_plan(support::study_from(one_transfer));
  const Plan same = make_plan(support::study_from(
      one_transfer + "name = 'full'\nfreeze = []\nlora = 0\noptimizer = { name = 'rprop+' }"));
  ASSERT_EQ(same.kinds.size(), plain.kinds.size());
  EXPECT_EQ(same.kinds.back().identity, plain.kinds.back().identity);
}

TEST(BlockRecipes, ASweepChangesEveryBlockOrOne) {
  const std::string two = one_transfer + "[[transfer]]\nsources = 'b'\ntargets = 'a'\n[sweep]\n";
  const Study study =
      support::study_from(two + "'transfer.lora' = [0, 2]\ntransfer.1.optimizer.grow = [1.5]");
  ASSERT_EQ(study.settings.size(), 2);
  EXPECT_FALSE(study.settings[0].block_recipes.contains(0));
  EXPECT_EQ(study.settings[1].block_recipes.at(0).lora_rank, 2);
  EXPECT_EQ(study.settings[1].block_recipes.at(0).optimizer.grow, 1.2);
  EXPECT_EQ(study.settings[1].block_recipes.at(1).optimizer.grow, 1.5);
}

TEST(BlockRecipes, RefuseWhatCannotWork) {
  const auto refusal = [](const std::string& keys, const std::vector<std::string>& overrides = {}) {
    return support::refusal_of([&] { support::study_from(one_transfer + keys, overrides); });
  };
  expect_parts(refusal("freeze = [3]"), {":15:", "layer 3 cannot be frozen", "3 hidden layers"});
  expect_parts(refusal("freeze = [-1]"), {"transfer.freeze"});
  expect_parts(refusal("lora = 4"), {"3 by 4 has no correction of rank 4"});
  expect_parts(refusal("lora = 1", {"network.hidden=[4]"}), {"there is only one"});
  expect_parts(refusal("lora = 1\nfreeze = [1, 2]"), {"leaves `lora` no matrix"});
  expect_parts(refusal("optimizer = 'adam'"), {"transfer.optimizer", "name = \"adam\""});
  expect_parts(refusal("optimizer.learningrate = 1"), {"'learning_rate'"});
  expect_parts(refusal("name = 'x'\n[[transfer]]\nname = 'x'\nchain = ['a', 'b']"), {"named 'x'"});
  expect_parts(refusal("[sweep]\n'transfer.reuse' = ['copy']"), {"cannot be swept"});
  expect_parts(refusal("from = 'old.h5'\nsource_epochs = 1"), {"only final weights"});
  expect_parts(refusal("from = 'old.h5'\nreuse = 'evolve'"), {"only their weights"});

  const std::vector<std::string> wide{"network.hidden=[200,200]"};
  expect_parts(refusal("optimizer.name = 'lm'", wide),
               {"40,800 parameters", "Levenberg-Marquardt"});
  EXPECT_EQ(refusal("optimizer.name = 'lm'\nlora = 2", wide), "accepted");
}

TEST(BlockRecipes, WarnOfAConstantOnlyIfNoOptimiserUsesIt) {
  EXPECT_THAT(support::study_from(one_transfer + "optimizer.learning_rate = 1e-4").warnings,
              ElementsAre(::testing::HasSubstr("transfer.optimizer.learning_rate has no effect")));
  EXPECT_THAT(support::study_from(one_transfer + "optimizer.name = 'adam'",
                                  {"optimizer.learning_rate=1e-4"})
                  .warnings,
              ElementsAre());
}

}  // namespace
}  // namespace reprise::study
