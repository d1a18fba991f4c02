#include "reprise/tune/tune.h"

#include <gmock/gmock.h>

#include "support/studies.h"

namespace reprise::tune {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::Not;

const std::string spring = R"toml(
  [problem.spring]
  unknowns = "x"
  domain = "0 <= t <= 1"
  equations = "x'' + w^2*x = 0"
  conditions = ["x(0) = 1", "x'(0) = 0"]
)toml";

/// A tenth of the usual effort keeps the tests quick.
Tuning tuned(const std::string& text, double error = 0.01, double effort = 0.1) {
  return tune(support::study_from(text), {.error = error, .effort = effort});
}

auto has_key(const std::string& key) { return Contains(Field(&study::Entry::key, key)); }

TEST(Tune, AddsNothingWhereTheDefaultsDo) {
  const Tuning tuning = tuned("study.methods = 'trial'\n" + spring + "parameters = { w = 1 }");
  EXPECT_TRUE(tuning.is_solved);
  EXPECT_THAT(tuning.entries, IsEmpty());
  ASSERT_EQ(tuning.scores.size(), 1);
  EXPECT_THAT(tuning.scores[0].errors, AllOf(Not(IsEmpty()), Each(Le(0.005))));
}

TEST(Tune, LeavesRpropOnlyWhereItFallsShort) {
  const Tuning loose = tuned(spring + "parameters = { w = 4 }", 0.03, 1);
  EXPECT_TRUE(loose.is_solved);
  EXPECT_THAT(loose.entries, AllOf(Not(IsEmpty()), Not(has_key("name"))));
  const Tuning tight = tuned(spring + "parameters = { w = 4 }", 1e-5, 1);
  EXPECT_TRUE(tight.is_solved);
  EXPECT_THAT(tight.entries, has_key("name"));
}

// Newton-like steps can carry c past the pole of the rate, where some seeds then stay.
TEST(Tune, SaysSoIfAFewSeedsFailWithTheSettingsThatItMustKeep) {
  const Tuning tuning = tuned(R"toml(
    study = { methods = "trial", epochs = 300 }
    network = { hidden = [12, 12], activation = "tanh" }
    optimizer.name = "ssbroyden"
    [problem.uptake]
    unknowns = "c"
    domain = "0 <= x <= 4e-4"
    equations = "2e-9*c'' = 0.02*c/(0.01 + c)"
    conditions = ["c'(0) = 0", "c(4e-4) = 0.25"]
    points = 100
  )toml",
                              0.01, 1);
  EXPECT_FALSE(tuning.is_solved);
  EXPECT_GT(tuning.scores[0].errors.size(), 20);
  EXPECT_THAT(tuning.notes, Contains(AllOf(HasSubstr("some did not"), HasSubstr("`guess`"))));
}

TEST(Tune, ChoosesAlikeWhateverTheTransfersAndTheSeeds) {
  const std::string family = spring + "vary = { w = [2, 5] }\n";
  const Tuning alone = tuned(family);
  const Tuning with_transfer =
      tuned("study.seeds = 3\n" + family + "[[transfer]]\nchain = 'spring'\nreuse = 'guarded'");
  EXPECT_THAT(alone.entries, Not(IsEmpty()));
  EXPECT_EQ(alone.entries, with_transfer.entries);
  EXPECT_EQ(alone.scores.back().errors, with_transfer.scores.back().errors);
}

TEST(Tune, AvoidsTheSeedsOfTheStudy) {
  const std::string easy = spring + "parameters = { w = 1 }";
  EXPECT_NE(tuned(easy, 0.05).scores[0].errors,
            tuned("study.seeds = [1000000000]\n" + easy, 0.05).scores[0].errors);
}

TEST(Tune, KeepsWhatTheStudySetsAndSaysWhenThatIsInTheWay) {
  const Tuning tuning = tuned("optimizer.grow = 1.3\nsweep.network.hidden = [[1], [2]]\n" + spring +
                                  "parameters = { w = 30 }\npoints = 5\n"
                                  "[network]\nfourier = {}\n[study]\nepochs = 100",
                              0.01);
  EXPECT_FALSE(tuning.is_solved);
  for (const char* key :
       {"name", "hidden", "fourier", "points", "grid", "sample", "epochs", "methods"})
    EXPECT_THAT(tuning.entries, Not(has_key(key)));
  EXPECT_THAT(tuning.notes, Contains(AllOf(HasSubstr("Not solved: spring at network.hidden=[1]"),
                                           HasSubstr("problem.spring.points"))));
}

TEST(Tune, TriesTheEndsOfALargeFamily) {
  const Tuning tuning = tuned(
      "study.methods = 'trial'\n" + spring + "vary = { w = { from = 1, to = 2, count = 300 } }",
      0.1, 1);
  EXPECT_TRUE(tuning.is_solved);
  EXPECT_LT(tuning.scores.size(), 50);
  EXPECT_EQ(tuning.scores[0].name, "spring[w=1]");
  EXPECT_EQ(tuning.scores[1].name, "spring[w=2]");
  EXPECT_THAT(tuning.notes, Contains(HasSubstr("of 300 problems")));
}

TEST(Tune, SolvesTheRestOfAFamilyThatHasAHopelessMember) {
  const Tuning tuning =
      tuned("study.methods = 'trial'\n" + spring + "vary = { w = [6, 3000] }", 0.01, 0.03);
  EXPECT_FALSE(tuning.is_solved);
  EXPECT_THAT(tuning.scores[0].errors, AllOf(Not(IsEmpty()), Each(Le(0.01))));
  EXPECT_THAT(tuning.notes, Contains(HasSubstr("Not solved: spring[w=3000].")));
}

TEST(Tune, DrawsMadeUpDataForEachSeed) {
  const Tuning tuning =
      tuned(spring + "parameters = { w = 3 }\nfit = { w = 2.5 }\ndata = { count = 30 }");
  EXPECT_TRUE(tuning.is_solved);
  EXPECT_THAT(tuning.scores, Each(Field(&Score::has_reference, true)));
}

TEST(Tune, TakesScatteredPointsOnAShape) {
  const Tuning tuning = tuned(R"toml(
    study.methods = "penalty"
    [problem.disc]
    unknowns = "u"
    domain = ["-1 <= x <= 1", "-1 <= y <= 1", "x^2 + y^2 < 1"]
    equations = "u_xx + u_yy = -4"
    conditions = "u = 0 on boundary"
    exact = "1 - x^2 - y^2"
  )toml",
                              1e-3);
  EXPECT_TRUE(tuning.is_solved);
  EXPECT_THAT(tuning.entries, has_key("sample"));
}

TEST(Tune, ClaimsNoErrorWithoutAReference) {
  const Tuning tuning = tuned(R"toml(
    [problem.open]
    unknowns = "u"
    domain = "0 <= t <= 1"
    equations = ["u' = 1", "u'' = 0"]
    conditions = "u(0) = 1"
  )toml");
  EXPECT_FALSE(tuning.is_solved);
  EXPECT_THAT(tuning.scores, Each(Field(&Score::has_reference, false)));
  EXPECT_THAT(tuning.notes, Contains(HasSubstr("The error is unknown for open")));
}

}  // namespace
}  // namespace reprise::tune
