#include <gmock/gmock.h>

#include "support.h"

namespace reprise::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Lt;
using ::testing::Not;

class TuneCommand : public ::testing::Test {
 protected:
  TuneCommand() { folder_.write("pipe.toml", pipe_); }

  const std::string pipe_ = R"toml(# A dye is carried toward a wall.
[problem.pipe]
unknowns = ["c"]
domain = ["0 <= x <= 0.1"]  # metres
equations = ["1e-3*c' = 2e-6*c''"]
conditions = ["c(0) = 0", "c(0.1) = 2"]
)toml";
  Folder folder_;
};

TEST_F(TuneCommand, TurnsAStudyThatIsNotSolvedIntoOneThatIs) {
  EXPECT_THAT(folder_.run({"run", "pipe.toml", "-o", "before.h5"}).out, HasSubstr("reprise tune"));
  const Outcome tuned = folder_.run({"tune", "pipe.toml", "-o", "new.toml"});
  ASSERT_EQ(tuned.status, 0) << tuned.out << tuned.err;
  EXPECT_THAT(folder_.read("new.toml"), AllOf(::testing::StartsWith(pipe_), HasSubstr("# tuned")));
  ASSERT_EQ(folder_.run({"run", "new.toml", "-o", "after.h5", "--set", "study.seeds=5"}).status, 0);
  EXPECT_THAT(folder_.numbers("after.h5", "final_relative_rms"),
              AllOf(::testing::SizeIs(10), Each(Lt(0.01))));

  EXPECT_EQ(folder_.run({"tune", "pipe.toml", "-o", "again.toml"}).out, tuned.out);
  EXPECT_EQ(folder_.read("again.toml"), folder_.read("new.toml"));
}

// Under some settings a few seeds make the depth negative, and under `penalty` nearly all do.
TEST_F(TuneCommand, PassesOverSettingsThatFailOnAFewSeeds) {
  folder_.write("tank.toml", R"toml(
    [problem.tank]
    unknowns = "h"
    domain = "0 <= t <= 1500"
    equations = "2*h' = 1e-3 - 1.2e-3*sqrt(2*9.81*h)"
    conditions = "h(0) = 3"
  )toml");
  const Outcome tuned = folder_.run({"tune", "tank.toml", "-o", "new.toml"});
  ASSERT_EQ(tuned.status, 0) << tuned.out << tuned.err;
  EXPECT_THAT(tuned.out, AllOf(HasSubstr("`penalty` is left out"), HasSubstr("negative")));
  ASSERT_EQ(folder_.run({"run", "new.toml", "-o", "out.h5"}).status, 0);
  EXPECT_THAT(folder_.numbers("out.h5", "final_relative_rms"),
              AllOf(::testing::SizeIs(25), Each(Lt(0.01))));
}

TEST_F(TuneCommand, WritesItsBestAndExitsWith3IfTheErrorIsMissed) {
  const Outcome tuned =
      folder_.run({"tune", "pipe.toml", "-o", "new.toml", "--error", "1e-14", "--effort", "0.01"});
  EXPECT_EQ(tuned.status, 3);
  EXPECT_THAT(tuned.out, HasSubstr("Not solved: pipe."));
  EXPECT_THAT(folder_.read("new.toml"), HasSubstr("# Not solved: pipe."));
  EXPECT_EQ(folder_.run({"check", "new.toml", "--resolved"}).status, 0);
}

TEST_F(TuneCommand, KeepsPathsGoodInAnotherFolderAndReplacesNoInput) {
  std::string line = "x,u\n";
  for (int i = 0; i <= 20; ++i)
    line += std::to_string(i / 20.0) + "," + std::to_string(i / 10.0) + "\n";
  folder_.write("line.csv", line);
  const std::string study = R"toml(
    study = { seeds = 1 }
    [problem.line]
    unknowns = "u"
    domain = "0 <= x <= 1"
    equations = "u' = 2"
    conditions = "u(0) = 0"
    reference = 'line.csv'
  )toml";
  folder_.write("first.toml", study);
  ASSERT_EQ(folder_.run({"run", "first.toml", "-o", "line"}).status, 0);
  folder_.write("second.toml",
                study + "[[transfer]]\nfrom = 'line'\nsources = 'line'\ntargets = 'line'\n");
  std::filesystem::create_directory(folder_ / "tuned");
  const Outcome tuned = folder_.run({"tune", "second.toml", "-o", "tuned/new.toml"});
  ASSERT_EQ(tuned.status, 0) << tuned.out << tuned.err;
  EXPECT_THAT(folder_.read("tuned/new.toml"), Not(HasSubstr("hidden")));
  const Outcome ran = folder_.run({"run", "tuned/new.toml", "-o", "out.h5"});
  EXPECT_EQ(ran.status, 0) << ran.err;

  for (const std::string input : {"second.toml", "line.csv", "tuned/../line"}) {
    const std::string before = folder_.read(input);
    const Outcome refused = folder_.run({"tune", "second.toml", "-o", input, "--force"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("would replace the input"));
    EXPECT_EQ(folder_.read(input), before);
  }
}

TEST_F(TuneCommand, WritesItsOverridesIntoTheCopyAndKeepsThem) {
  const Outcome tuned = folder_.run({"tune", "--set", "network.hidden=[7]", "pipe.toml", "-o",
                                     "new.toml", "--set", "problem.pipe.domain=0 <= x <= 0.10",
                                     "--set", "study.methods=trial", "--effort", "0.1"});
  ASSERT_EQ(tuned.status, 0) << tuned.out << tuned.err;
  EXPECT_THAT(tuned.out, AllOf(Not(HasSubstr("hidden")), Not(HasSubstr("penalty"))));
  EXPECT_THAT(folder_.read("new.toml"), AllOf(HasSubstr("hidden = [7]  # from --set"),
                                              HasSubstr("0 <= x <= 0.10\"  # metres")));
  EXPECT_EQ(folder_.run({"check", "new.toml", "--resolved"}).status, 0);

  folder_.write("grid.toml", pipe_ + "points = 20\n");
  const Outcome refused = folder_.run(
      {"tune", "grid.toml", "-o", "x.toml", "--set", "problem.pipe.sample.interior=50"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("Make the change in the file"));
}

TEST_F(TuneCommand, WritesTheSameStudyUnderMpirun) {
  ASSERT_EQ(folder_.run({"tune", "pipe.toml", "-o", "alone.toml"}).status, 0);
  const Outcome tuned = folder_.run({"tune", "pipe.toml", "-o", "ranks.toml"}, 2);
  EXPECT_EQ(tuned.status, 0) << tuned.err;
  EXPECT_THAT(tuned.err, HasSubstr("does not share its work"));
  EXPECT_EQ(folder_.read("ranks.toml"), folder_.read("alone.toml"));
}

TEST_F(TuneCommand, RefusesBadOptionsBeforeAnyPilot) {
  folder_.write("mine.toml", "mine");
  for (const auto& [arguments, cause] : std::vector<std::pair<Arguments, std::string>>{
           {{"-o", "mine.toml"}, "--force"},
           {{"-o", "missing/new.toml"}, "cannot write here"},
           {{"-o", ".", "--force"}, "not a plain file"},
           {{"-o", "new.toml", "--error", "1"}, "between 0 and 1"},
           {{"-o", "new.toml", "--error", "nan"}, "between 0 and 1"},
           {{"-o", "new.toml", "--effort", "0"}, "--effort 0 is not"}}) {
    Arguments command{"tune", "pipe.toml"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Outcome refused = folder_.run(command);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, AllOf(HasSubstr(cause), Not(HasSubstr("Round 1"))));
  }
  EXPECT_EQ(folder_.read("mine.toml"), "mine");
  EXPECT_THAT(folder_.list(), ::testing::ElementsAre("mine.toml", "pipe.toml"));
}

}  // namespace
}  // namespace reprise::testing
