#include <gmock/gmock.h>

#include "refusals.h"
#include "support.h"
#include "support/families.h"

namespace reprise::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Check, DescribesThePapersStudy) {
  const Folder folder;
  const Outcome outcome = folder.run({"check", shipped("paper.toml")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("trial solution: x = 1 + t^2*N\n"));
  EXPECT_THAT(outcome.out, HasSubstr("1050 runs"));
  EXPECT_THAT(outcome.out, HasSubstr(" MB"));
  EXPECT_THAT(outcome.out, HasSubstr("core time"));
  EXPECT_THAT(outcome.err,
              HasSubstr("problem diffusion2: the conditions and the equation disagree"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("diffusion1")));
  EXPECT_TRUE(folder.list().empty());
  EXPECT_THAT(folder.run({"check", "--set", "study.seeds=2", shipped("paper.toml")}).out,
              HasSubstr("\n84 runs"));
}

TEST(Check, ShortensAFamilyUnlessAskedForAll) {
  const Folder folder;
  folder.write("s.toml", support::family + "vary.k = { from = 1, to = 20, count = 20 }");
  EXPECT_THAT(folder.run({"check", "s.toml"}).out, HasSubstr("12 more problems"));
  EXPECT_THAT(folder.run({"check", "s.toml", "--all"}).out, HasSubstr("c[k=20]"));
  EXPECT_THAT(folder.run({"check", "s.toml", "--resolved"}).out, HasSubstr("study.penalty = 10\n"));
}

TEST(Check, RefusesABadStudy) {
  const Folder folder;
  folder.write("s.toml", support::family + "ponts = 3");
  expect_refusal(folder.run({"check", "s.toml"}), {"s.toml:20:1:", "'points'"});
  expect_refusal(folder.run({"check", "absent.toml"}), {"absent.toml"});
  expect_refusal(folder.run({"check"}), {"no study"});
}

TEST(Check, NamesThePointsTheNetworkAndTheOptimisers) {
  const Folder folder;
  folder.write("s.toml", support::family + R"(sample = { interior = 1200, kind = "random" }
    [optimizer]
    stages = [{ name = "adam", epochs = 10 }, { name = "lm" }])");
  const std::string text = folder.run({"check", "s.toml"}).out;
  for (const char* part : {"a grid of 10\n", "1,200 inside (random)",
                           "1 hidden layer of 4 sigmoid units", "adam and then lm"})
    EXPECT_THAT(text, HasSubstr(part));
}

}  // namespace
}  // namespace reprise::testing
