#include <gmock/gmock.h>

#include "records.h"
#include "support.h"

namespace reprise::testing {
namespace {

constexpr auto layered_wall = R"toml(
  study = { seeds = 2, epochs = 60 }
  optimizer.name = "lm"
  [problem.wall]
  unknowns = ["T"]
  domain = ["0 <= x <= 1"]
  equations = ["diff(if(x < 0.5, 1, k)*T_x, x) = 0"]
  conditions = ["T(0) = 0", "T(1) = 1"]
  points = 41
  vary = { k = [3, 4] }
)toml";

/// The solution in the middle of the wall, which is k / (1 + k).
double middle_of(const Folder& folder, const std::string& file, int run) {
  const Outcome outcome = folder.run({"eval", file, "--run", std::to_string(run), "--at", "x=0.5"});
  return std::stod(outcome.out.substr(outcome.out.rfind(',') + 1));
}

TEST(LayeredWall, AStudyKeepsTheFluxContinuousUnderBothMethods) {
  const Folder folder;
  folder.write("s.toml", layered_wall);
  const Outcome outcome = folder.run({"run", "s.toml", "-o", "s.h5"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::vector<double> errors = folder.numbers("s.h5", "final_rms");
  EXPECT_EQ(errors.size(), 8);
  EXPECT_THAT(errors, ::testing::Each(::testing::Lt(1e-3)));
  EXPECT_EQ(folder.strings("s.h5", "reference_kind").at(0), "solve");
  EXPECT_NEAR(middle_of(folder, "s.h5", 0), 0.75, 1e-4);
}

TEST(LayeredWall, IsInNoClassWithAProblemOfOneLayer) {
  const Folder folder;
  folder.write("s.toml", std::string(layered_wall) + R"toml(
    [problem.plain]
    extends = "wall"
    equations = ["T_xx = 1"])toml");
  ASSERT_EQ(folder.run({"run", "s.toml", "-o", "s.h5", "--set", "study.methods=trial"}).status, 0);
  const std::vector<Record> links = records_of(folder.run({"classes", "s.h5", "--csv"}).out);
  EXPECT_EQ(links.size(), 2 * 2 + 1);
  for (const Record& link : links)
    EXPECT_EQ(link.at("source") == "plain", link.at("target") == "plain");
}

TEST(LayeredWall, SolveStoresEachMemberOfAFamily) {
  const Folder folder;
  folder.write("s.toml", layered_wall);
  const Outcome outcome = folder.run({"solve", "s.toml", "-o", "s.h5"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_NEAR(middle_of(folder, "s.h5", 0), 0.75, 1e-6);
  EXPECT_NEAR(middle_of(folder, "s.h5", 1), 0.8, 1e-6);
}

}  // namespace
}  // namespace reprise::testing
