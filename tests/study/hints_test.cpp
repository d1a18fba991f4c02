#include <gmock/gmock.h>

#include "support/families.h"
#include "support/refusals.h"
#include "support/studies.h"

namespace reprise::study {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string refusal_with(const std::string& change) {
  return support::refusal_of(
      [&] { support::study_from(support::family + support::all_pairs, {change}); });
}

std::vector<std::string> warnings_with(const std::vector<std::string>& changes) {
  return support::study_from(support::family, changes).warnings;
}

TEST(Hints, TranslateTheWordsOfOtherPrograms) {
  EXPECT_THAT(refusal_with("optimizer.lr=0.1"), HasSubstr("Did you mean 'learning_rate'?"));
  EXPECT_THAT(refusal_with("study.methods=hard"), HasSubstr("Did you mean 'trial'?"));
  EXPECT_THAT(refusal_with("problem.a.fit.k={guess=1, min=0}"), HasSubstr("Did you mean 'above'?"));
  EXPECT_THAT(support::refusal_of([] { support::study_from("```toml\n"); }),
              HasSubstr("backticks"));
}

TEST(Hints, NameThePartOfAValueThatIsWrong) {
  EXPECT_THAT(refusal_with("network.hidden=0"), HasSubstr("network.hidden cannot be 0"));
  EXPECT_THAT(refusal_with("network.hidden=[4, 0]"), HasSubstr("network.hidden cannot hold 0"));
  EXPECT_THAT(refusal_with("problem.a.fit={k=true}"), HasSubstr("fit cannot hold k = true"));
}

TEST(Hints, ABlockGoesByAWholeNumber) {
  EXPECT_EQ(refusal_with("transfer.0.reuse=refit"), "accepted");
  EXPECT_THAT(refusal_with("transfer.0x.reuse=refit"), HasSubstr("unknown key 'transfer.0x'"));
  EXPECT_THAT(refusal_with("transfer.1.reuse=refit"), HasSubstr("has 1 [[transfer]] block"));
}

TEST(Hints, WarnOfChangesThatWouldComeAfterTheLastEpoch) {
  const std::string grow = "network.grow={from=2, every=50}";
  EXPECT_THAT(warnings_with({grow, "study.epochs=50"}), ElementsAre(HasSubstr("never grows")));
  EXPECT_THAT(warnings_with({grow, "study.epochs=51"}), IsEmpty());
  const std::string adapt = "problem.a.sample={interior=20, kind='adaptive', every=50}";
  EXPECT_THAT(warnings_with({adapt, "study.epochs=50"}), ElementsAre(HasSubstr("never adapt")));
  EXPECT_THAT(warnings_with({adapt, "study.epochs=51"}), IsEmpty());
}

TEST(Hints, WarnOfAGridThatMayBeMeantAsATotal) {
  const auto warnings = [](const std::string& points) {
    return support::study_from(R"toml([problem.p]
      unknowns = "u"
      domain = ["0 <= x <= 1", "0 <= t <= 1"]
      equations = "u_t = x"
      conditions = "u(x, 0) = 0"
      points = )toml" + points)
        .warnings;
  };
  EXPECT_THAT(warnings("1000"), ElementsAre(::testing::AllOf(HasSubstr("1,000,000 points"),
                                                             HasSubstr("interior = 1000"),
                                                             HasSubstr("points = [1000, 1000]"))));
  EXPECT_THAT(warnings("[1000, 1000]"), IsEmpty());
}

}  // namespace
}  // namespace reprise::study
