#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <csignal>

#include "support.h"
#include "support/processes.h"

namespace reprise::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Lt;

constexpr auto disc_family = R"toml(
[study]
seeds = 2
epochs = 300

[sweep]
"network.hidden" = [[8], [10]]

[problem.disc]  # singular at 0, on a grid that holds 0
unknowns = ["u"]
domain = ["0 <= r <= 1"]
equations = ["u'' + u'/r = 4*a"]
conditions = ["u'(0) = 0", "u(1) = a"]
vary = { a = [1, 2] }

[[transfer]]
sources = ["disc"]
targets = ["disc"]
)toml";

double last_number(const std::string& csv) { return std::stod(csv.substr(csv.rfind(',') + 1)); }

TEST(SolveCommand, WritesOneRunThatOtherCommandsRead) {
  const Folder folder;
  const Arguments command{"solve", shipped("paper.toml"), "--problem", "potential1", "-o", "u.h5"};
  const Outcome solved = folder.run(command);
  ASSERT_EQ(solved.status, 0) << solved.err;
  EXPECT_THAT(solved.out, AllOf(HasSubstr("estimated error"), HasSubstr("true error")));
  EXPECT_THAT(folder.numbers("u.h5", "final_rms"), ElementsAre(Lt(1e-6)));
  EXPECT_THAT(folder.strings("u.h5", "target"), ElementsAre("potential1"));
  EXPECT_NEAR(last_number(folder.run({"eval", "u.h5", "--at", "x=0.5,y=0.5"}).out), 0.19926841,
              1e-5);
  EXPECT_THAT(folder.run({"summary", "u.h5"}).out, HasSubstr("potential1"));
  EXPECT_EQ(folder.run(command).status, 0);
}

TEST(SolveCommand, TakesAMemberOfAFamilyOffItsSingularPoint) {
  const Folder folder;
  folder.write("s.toml", disc_family);
  const Outcome solved = folder.run({"solve", "s.toml", "--problem", "disc[a=2]", "-o", "u.h5"});
  ASSERT_EQ(solved.status, 0) << solved.err;
  EXPECT_NEAR(last_number(folder.run({"eval", "u.h5", "--at", "r=0.5"}).out), 0.5, 1e-6);
}

TEST(SolveCommand, ExitsWithThreeAndKeepsItsBest) {
  const Folder folder;
  const Outcome missed = folder.run({"solve", shipped("hard.toml"), "--problem", "U8",
                                     "--tolerance", "1e-12", "--seconds", "0.3", "-o", "u.h5"});
  EXPECT_EQ(missed.status, 3);
  EXPECT_THAT(missed.err, HasSubstr("missed the tolerance"));
  EXPECT_NEAR(last_number(folder.run({"eval", "u.h5", "--at", "x=0,t=1"}).out), 0.37, 0.1);
}

TEST(SolveCommand, WritesItsBestWhenInterrupted) {
  const Folder folder;
  folder.write("jump.toml", R"toml([problem.jump]
unknowns = ["u"]
domain = ["0 <= x <= 1", "0 <= y <= 1"]
equations = ["u_xx + u_yy = 0"]
conditions = ["u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0", "u(x, 1) = 1"]
)toml");
  for (const int signal : {SIGINT, SIGTERM}) {
    const Process process = folder.start({"solve", "jump.toml", "-o", "out.h5", "-v", "--force",
                                          "--no-reference", "--tolerance=1e-12", "--seconds=200"});
    await(process, [&] {
      return std::filesystem::exists(process.err) && std::filesystem::file_size(process.err) > 0;
    });
    kill(process.id, signal);
    const Outcome outcome = process.wait();
    EXPECT_EQ(outcome.status, 75);
    EXPECT_THAT(outcome.err, HasSubstr("The best network so far"));
    EXPECT_EQ(folder.run({"eval", "out.h5", "--at", "x=0.5,y=0.5"}).status, 0);
    std::filesystem::remove(folder / "out.h5");
  }
}

TEST(SolveCommand, RefusesAnIllPosedProblemAsTheOtherCommandsDo) {
  const Folder folder;
  folder.write("back.toml", R"toml([problem.back]
unknowns = ["u"]
domain = ["0 <= x <= 1", "0 <= t <= 0.1"]
equations = ["u_t = u_xx"]
conditions = ["u(0, t) = 0", "u(1, t) = 0", "u(x, 0.1) = sin(pi*x) + 1e-7*sin(5*pi*x)"]
)toml");
  for (const Arguments& command :
       {Arguments{"check", "back.toml"}, Arguments{"run", "back.toml", "-o", "out.h5"},
        Arguments{"solve", "back.toml", "-o", "out.h5"}}) {
    const Outcome outcome = folder.run(command);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("diffusion runs backward"));
  }
}

TEST(NarrowFeatures, TheUnseenResidualShowsAPulseBetweenThePoints) {
  const Folder folder;
  folder.write("dose.toml", R"toml(study = { seeds = 1, epochs = 50, methods = ["trial"] }
optimizer.name = "lm"
[problem.dose]
unknowns = ["u"]
domain = ["0 <= t <= 1"]
equations = ["u' = 1e6*exp(-((t - 0.31415)*1e6)^2)"]
conditions = ["u(0) = 1"]
)toml");
  ASSERT_EQ(folder.run({"run", "dose.toml", "-o", "out.h5"}).status, 0);
  // The network is flat, so these are the RMS of the pulse and of the step that it makes.
  EXPECT_NEAR(folder.numbers("out.h5", "final_residual")[0], std::sqrt(1e6 * std::sqrt(M_PI / 2)),
              5);
  EXPECT_NEAR(folder.numbers("out.h5", "final_rms")[0], std::sqrt(M_PI * (1 - 0.31415)), 0.01);
}

TEST(SolveCommand, RefusesBadRequestsAndTouchesNothing) {
  const Folder folder;
  const auto refusal = [&](Arguments arguments) {
    arguments.insert(arguments.begin(), {"solve", shipped("lagaris.toml"), "-o", "u.h5"});
    const Outcome outcome = folder.run(arguments);
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  EXPECT_THAT(refusal({"--problem", "l1"}), HasSubstr("L1"));
  EXPECT_THAT(refusal({"--problem", "L1", "--tolerance", "nan"}), HasSubstr("--tolerance"));
  EXPECT_THAT(refusal({"--problem", "L1", "--library", "absent.h5"}), HasSubstr("absent.h5"));
  EXPECT_THAT(folder.list(), ElementsAre());

  ASSERT_EQ(folder.run({"solve", shipped("lagaris.toml"), "--problem", "L1", "-o", "u.h5"}).status,
            0);
  const std::string before = folder.read("u.h5");
  EXPECT_THAT(refusal({"--problem", "L2"}), HasSubstr("--force"));
  refusal({"--problem", "L1", "--library", "u.h5", "--force"});
  EXPECT_EQ(folder.read("u.h5"), before);
}

TEST(SolveCommand, KeepsABetterSolutionUnlessForced) {
  const Folder folder;
  const auto solve = [&](const char* tolerance, const Arguments& more = {}) {
    Arguments command{"solve", shipped("lagaris.toml"), "--problem", "L6", "-o",
                      "u.h5",  "--tolerance",           tolerance};
    command.insert(command.end(), more.begin(), more.end());
    const Outcome outcome = folder.run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return std::pair(outcome.out, folder.numbers("u.h5", "final_rms").at(0));
  };
  const double rough = solve("0.1").second, fine = solve("1e-9").second;
  ASSERT_LT(fine, rough);
  EXPECT_THAT(solve("0.1"), ::testing::Pair(HasSubstr("keeps its better solution"), fine));
  EXPECT_EQ(solve("0.1", {"--force"}).second, rough);
}

TEST(SolveCommand, SaysWhichOfALibraryItStartsFrom) {
  const Folder folder;
  folder.write("s.toml", disc_family);
  ASSERT_EQ(folder.run({"run", "s.toml", "--set", "problem.disc.grid=midpoints", "-o", "known.h5"})
                .status,
            0);
  const Outcome solved =
      folder.run({"solve", "s.toml", "--set", "problem.disc.vary.a=[1.5, 3]", "--problem",
                  "disc[a=1.5]", "--library", "known.h5", "--tolerance=1e-10", "-o", "u.h5"});
  EXPECT_EQ(solved.status, 0) << solved.err;
  EXPECT_THAT(solved.out, HasSubstr("starts from disc[a="));
}

}  // namespace
}  // namespace reprise::testing
