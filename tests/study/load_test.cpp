#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <numbers>

#include "reprise/problem/grids.h"
#include "reprise/study/plan.h"
#include "support/studies.h"

namespace reprise::study {
namespace {

using support::study_from;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string free_spring = R"([problem.spring]
unknowns = ["u"]
domain = ["0 <= t <= L"]
equations = ["u'' + R*u' + k*u = 0"]
conditions = ["u(0) = 1", "u'(L) = 0"]
parameters = { R = 0, k = "L/2", L = 2 }
)";

std::vector<std::string> names_in(const Study& study) {
  std::vector<std::string> names;
  for (const problem::Problem& problem : study.settings[0].problems) names.push_back(problem.name);
  return names;
}

double parameter(const problem::Problem& problem, const std::string& name) {
  return problem.parameters.at(name).formula.value();
}

std::vector<std::uint64_t> identities(const Study& study) {
  std::vector<std::uint64_t> all;
  for (const Kind& kind : make_plan(study).kinds) all.push_back(kind.identity);
  return all;
}

TEST(Load, FillsInTheDefaults) {
  const Study study = study_from(free_spring);
  EXPECT_THAT(study.methods, ElementsAre(problem::Method::penalty, problem::Method::trial));
  EXPECT_EQ(study.seeds.size(), 25);
  EXPECT_EQ(study.schedule.kept.size(), 2001);
  EXPECT_FALSE(study.target_error);
  ASSERT_EQ(study.settings.size(), 1);
  EXPECT_EQ(study.settings[0].name, "");
  EXPECT_EQ(fingerprint(study.settings[0].recipe, {}), fingerprint(train::Recipe{}, {}));
  EXPECT_THAT(study.settings[0].problems[0].points, ElementsAre(10));
  EXPECT_THAT(study.resolved, HasSubstr("optimizer.name = \"rprop+\"\n"));
}

TEST(Load, ReadsEveryKeyOfARecipe) {
  const Study study = study_from(R"(
study = { methods = ["trial"], seeds = [7, 3], epochs = 10, penalty = 2.5, target_error = 1e-3 }
network = { hidden = [4, 5], activation = "sin", scale = "none" }
optimizer = { name = "adam", learning_rate = 0.5, beta1 = 0 }
error.points = 23
output.record = 4
)" + free_spring);
  const train::Recipe& recipe = study.settings[0].recipe;
  EXPECT_THAT(study.seeds, ElementsAre(7, 3));
  EXPECT_THAT(study.schedule.kept, ElementsAre(0, 4, 8, 10));
  EXPECT_EQ(study.target_error, 1e-3);
  EXPECT_EQ(recipe.penalty, 2.5);
  EXPECT_THAT(recipe.hidden, ElementsAre(4, 5));
  EXPECT_EQ(recipe.activation, network::Activation::sin);
  EXPECT_FALSE(recipe.scale);
  EXPECT_EQ(recipe.optimizer.algorithm, optim::Algorithm::adam);
  EXPECT_EQ(recipe.optimizer.learning_rate, 0.5);
  EXPECT_EQ(recipe.error_points.kind, train::ErrorPoints::Kind::even);
  EXPECT_EQ(recipe.error_points.count, 23);
  EXPECT_EQ(study_from(free_spring, {"error.points=training"}).settings[0].recipe.error_points.kind,
            train::ErrorPoints::Kind::training);
}

TEST(Load, KeepsAbout64LogSpacedEpochs) {
  for (const int epochs : {0, 1, 2, 9, 63, 64, 65, 100, 2000, 10'000'000}) {
    const std::vector<int> kept =
        study_from(free_spring, {"output.record=log", "study.epochs=" + std::to_string(epochs)})
            .schedule.kept;
    EXPECT_EQ(kept.size(), std::min(64, epochs + 1));
    EXPECT_EQ(kept.front(), 0);
    EXPECT_EQ(kept.back(), epochs);
    EXPECT_EQ(std::ranges::adjacent_find(kept, std::greater_equal()), kept.end());
    EXPECT_THAT(kept, ::testing::Contains(epochs / 10));
  }
}

TEST(Load, PutsParametersInDomainsAndConditions) {
  const problem::Problem problem =
      study_from(free_spring, {"problem.spring.parameters.L=2*pi"}).settings[0].problems[0];
  EXPECT_EQ(problem.domain[0].high, 2 * std::numbers::pi);
  EXPECT_EQ(problem.conditions[1].part.site[0], 2 * std::numbers::pi);
  EXPECT_EQ(parameter(problem, "k"), std::numbers::pi);
}

TEST(Load, TakesAConditionWhereItHolds) {
  const std::string keys =
      "unknowns = 'u'\ndomain = '0 < x < 0.3'\nequations = 'u_x = 1'\nconditions = ";
  EXPECT_EQ(fingerprint(support::problem_from(keys + "'u(0.1 + 0.2) = x'")),
            fingerprint(support::problem_from(keys + "'u(0.3) = 0.3'")));
}

TEST(Load, InheritsAllButExactAndVary) {
  const Study study = study_from(free_spring + R"(points = 7
exact = "t"
vary.R = [1, 2]
[problem.stiff]
extends = "spring"
parameters.k = 50
[problem.long]
extends = "stiff"
parameters.L = 9
)");
  EXPECT_THAT(names_in(study), ElementsAre("long", "spring[R=1]", "spring[R=2]", "stiff"));
  const problem::Problem& heir = study.settings[0].problems[0];
  EXPECT_THAT(heir.points, ElementsAre(7));
  EXPECT_TRUE(heir.exact.empty());
  EXPECT_EQ(parameter(heir, "R"), 0);
  EXPECT_EQ(parameter(heir, "k"), 50);
  EXPECT_EQ(heir.domain[0].high, 9);
}

TEST(Load, VariesParameters) {
  EXPECT_THAT(names_in(study_from(
                  free_spring +
                  "vary = { k = [0.123456789, 'sin(t)'], R = { from = 1, to = 2, count = 2 } }")),
              ElementsAre("spring[R=1,k=0.123457]", "spring[R=1,k=sin(t)]",
                          "spring[R=2,k=0.123457]", "spring[R=2,k=sin(t)]"));
  EXPECT_EQ(identities(study_from(free_spring + "vary.k = { from = -0.1, to = 0.4, count = 6 }")),
            identities(study_from(free_spring + "vary.k = [-0.1, 0, 0.1, 0.2, 0.3, 0.4]")));
  EXPECT_EQ(identities(study_from(free_spring +
                                  "vary.k = { from = 1e-3, to = 1, count = 4, spacing = 'log' }")),
            identities(study_from(free_spring + "vary.k = [0.001, 0.01, 0.1, 1]")));
}

TEST(Load, ResolvesSetThenSweepThenExtendsThenVary) {
  const Study study =
      study_from(free_spring + R"([problem.heir]
extends = "spring"
vary.k = [5]
[sweep]
"problem.spring.parameters.R" = [1, 2]
"network.hidden" = [[9]]
)",
                 {"sweep.network.hidden=[[5], [6, 7]]", "problem.spring.parameters.k=3"});
  ASSERT_EQ(study.settings.size(), 4);
  const Setting& last = study.settings[3];
  EXPECT_EQ(last.name, "network.hidden=[6, 7],problem.spring.parameters.R=2");
  EXPECT_EQ(last.swept.at("problem.spring.parameters.R").number, 2);
  EXPECT_EQ(last.swept.at("network.hidden").text, "[6, 7]");
  EXPECT_THAT(last.recipe.hidden, ElementsAre(6, 7));
  EXPECT_EQ(parameter(last.problems[0], "R"), 2);
  EXPECT_EQ(parameter(last.problems[0], "k"), 5);
  EXPECT_EQ(parameter(last.problems[1], "k"), 3);
  EXPECT_EQ(parameter(study.settings[2].problems[0], "R"), 1);
  EXPECT_EQ(last.problems.data(), study.settings[1].problems.data());
  EXPECT_EQ(identities(study_from(study.resolved)), identities(study));
}

TEST(Load, SweepsAKeyWithinATableOfTheNetwork) {
  const std::string fourier = "network.fourier.count = 5\n" + free_spring + "[sweep]\n";
  const Study study = study_from(fourier + "network.fourier.scale = [1, 3]");
  EXPECT_EQ(study.settings.at(1).name, "network.fourier.scale=3");
  EXPECT_EQ(
      identities(study),
      identities(study_from(
          fourier + "network.fourier = [{ count = 5, scale = 1 }, { count = 5, scale = 3 }]")));
  EXPECT_EQ(identities(study_from(study.resolved)), identities(study));

  const train::GrowthRule last =
      study_from(free_spring + "[sweep]\nnetwork.grow = { from = [1, 2], every = [7, 8] }")
          .settings.at(3)
          .recipe.grow;
  EXPECT_EQ(last.from, 2);
  EXPECT_EQ(last.every, 8);
}

TEST(Load, ReadsTransfers) {
  const Study study = study_from(free_spring + R"(vary.k = [3, 1, 2]
[[transfer]]
sources = ["spring", "spring[k=1]"]
targets = "spring[k = 2]"
reuse = ["refit", "auto"]
source_epochs = 5
source_method = "trial"
[[transfer]]
chain = "spring"
)",
                                 {"transfer.1.reuse=guarded"});
  ASSERT_EQ(study.transfers.size(), 2);
  EXPECT_THAT(study.transfers[0].sources, ElementsAre(0, 1, 2));
  EXPECT_THAT(study.transfers[0].targets, ElementsAre(2));
  EXPECT_THAT(study.transfers[0].reuse, ElementsAre(reuse::Reuse::refit, reuse::Reuse::automatic));
  EXPECT_EQ(study.transfers[0].source_epochs, 5);
  EXPECT_EQ(study.transfers[0].source_method, problem::Method::trial);
  EXPECT_THAT(study.transfers[1].chain, ElementsAre(0, 1, 2));
  EXPECT_THAT(study.transfers[1].reuse, ElementsAre(reuse::Reuse::guarded));
  EXPECT_EQ(identities(study_from(study.resolved)), identities(study));
}

TEST(Load, OrdersProblemsByNameWithNumbersInSequence) {
  EXPECT_THAT(
      names_in(study_from(free_spring +
                          "[problem.p10]\nextends = 'spring'\n[problem.p9]\nextends = 'spring'")),
      ElementsAre("p9", "p10", "spring"));
}

TEST(Load, TakesAFileAsPeopleSaveAndTypeIt) {
  const std::string typed =
      "\ufeff# comment\r\n\r\nstudy = { epochs = 2e3, seeds = 25.0, penalty = 10.0 }\r\n"
      "network.hidden = 10\r\n[ problem . \"Feder ä\" ]\r\n"
      "  unknowns = 'θ'\r\ndomain = '0 < τ ≤ L'\r\n"
      "equations = \"\"\"\r\nθ″ + R·θ′\r\n + κ × θ = 0\"\"\"\r\n"
      "conditions = [\r\n \" θ( 0 )−1 = 0 \",\r\n \"θ_τ(L)=0\",\r\n]\r\n"
      "parameters = { R = 0.0, \"κ\" = 1, L = '2' }\r\n";
  EXPECT_EQ(identities(study_from(typed)), identities(study_from(free_spring)));
  EXPECT_EQ(
      parameter(study_from(typed, {"problem.Feder ä.parameters.κ = 4"}).settings[0].problems[0],
                "κ"),
      4);
}

TEST(Shipped, ThePapersStudyHas1050Runs) {
  EXPECT_EQ(make_plan(load(read_source(SOURCE_FOLDER "/studies/paper.toml", {}))).run_count(),
            1050);
}

TEST(Shipped, EveryStudyIsValid) {
  int count = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(SOURCE_FOLDER "/studies")) {
    if (file.path().extension() != ".toml") continue;
    SCOPED_TRACE(file.path());
    const Study study = load(read_source(file, {}));
    EXPECT_NO_THROW(validate(study));
    EXPECT_EQ(identities(study_from(study.resolved)), identities(study));
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(Shipped, TheGuidesExamplesAreValid) {
  const std::string guide = read_source(SOURCE_FOLDER "/docs/problems.md", {}).text;
  const std::string fence = "```toml\n";
  int count = 0;
  for (std::size_t at = 0; (at = guide.find(fence, at)) != std::string::npos; ++count) {
    at += fence.size();
    EXPECT_THAT(validate(study_from(guide.substr(at, guide.find("```", at) - at))),
                ::testing::IsEmpty());
  }
  EXPECT_GT(count, 0);
}

TEST(Shipped, TheKeyReferenceIsCurrent) {
  EXPECT_EQ(read_source(SOURCE_FOLDER "/docs/keys.md", {}).text, key_reference())
      << "Run: build/reprise check --keys > docs/keys.md";
}

}  // namespace
}  // namespace reprise::study
