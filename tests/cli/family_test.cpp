#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "support.h"
#include "support/processes.h"

namespace reprise::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::Not;
using ::testing::SizeIs;

constexpr auto cooling = R"toml([problem.rod]
unknowns = ["u"]
domain = ["0 <= x <= 1", "0 <= t <= 1"]
equations = ["u_t = k*u_xx"]
conditions = ["u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = sin(pi*x)"]
exact = "exp(-k*pi^2*t)*sin(pi*x)"
vary.k = { from = 0.1, to = 0.5, count = 41 }
)toml";

class Family : public ::testing::Test {
 protected:
  Family() { folder.write("s.toml", cooling); }

  static Arguments command(const std::string& out, const Arguments& more) {
    Arguments words{"solve", "s.toml", "-o", out, "--tolerance", "1e-3", "--threads", "1"};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  Outcome solve(const std::string& out, const Arguments& more = {}, int ranks = 0) {
    return folder.run(command(out, more), ranks);
  }

  /// Makes the family long enough to be interrupted several times, and solves it undisturbed.
  void solve_whole() {
    folder.write("s.toml", std::string(cooling) + "[problem.more]\nextends = 'rod'\n" +
                               "vary.k = { from = 0.6, to = 0.9, count = 150 }");
    ASSERT_EQ(solve("whole.h5").status, 0);
  }

  /// Starts the family, and sends a signal once its journal has grown by so many bytes.
  Outcome interrupt(int signal, std::uintmax_t growth, const Arguments& more = {}, int ranks = 0) {
    const auto journal_size = [&] { return folder.read("out.h5.journal").size(); };
    const std::uintmax_t wanted = journal_size() + growth;
    const Process process = folder.start(command("out.h5", more), ranks);
    await(process, [&] { return journal_size() >= wanted; });
    const pid_t victim = ranks > 0 ? process_of_rank(process.id, 0) : process.id;
    if (victim > 0) kill(victim, signal);
    return process.wait();
  }

  void expect_resumes(int ranks = 0) {
    const Outcome outcome = solve("out.h5", {}, ranks);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, ContainsRegex("Resuming after [1-9]"));
    EXPECT_THAT(folder.differences("out.h5", "whole.h5"), IsEmpty());
    EXPECT_THAT(folder.list(), ElementsAre("out.h5", "s.toml", "whole.h5"));
    std::filesystem::remove(folder / "out.h5");
  }

  double value_at(const std::string& file, int run, const std::string& point) const {
    const std::string csv =
        folder.run({"eval", file, "--run", std::to_string(run), "--at", point}).out;
    return std::stod(csv.substr(csv.rfind(',') + 1));
  }

  Folder folder;
};

TEST_F(Family, TrainsAFewAndFitsTheRestOnAnyRanks) {
  const Outcome outcome = solve("one.h5");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("met by all"), HasSubstr("true error")));
  EXPECT_THAT(folder.numbers("one.h5", "final_relative_rms"), AllOf(SizeIs(41), Each(Le(1e-3))));
  EXPECT_THAT(folder.numbers("one.h5", "estimated_error"), Each(Le(1e-3)));
  EXPECT_THAT(folder.strings("one.h5", "member_name"), SizeIs(Le(9)));
  for (const int run : {0, 13, 40})
    EXPECT_NEAR(value_at("one.h5", run, "x=0.5,t=0.5"),
                std::exp(-(0.1 + 0.01 * run) * M_PI * M_PI / 2), 5e-4);
  EXPECT_THAT(folder.run({"summary", "one.h5"}).out, HasSubstr("rod[k=0.23]"));
  EXPECT_EQ(folder.run({"classes", "one.h5"}).status, 2);

  ASSERT_EQ(solve("three.h5", {}, 3).status, 0);
  EXPECT_THAT(folder.differences("three.h5", "one.h5"), IsEmpty());
}

TEST_F(Family, ItsFileIsALibraryForOneProblemOrForMany) {
  ASSERT_EQ(solve("known.h5").status, 0);
  const Arguments unseen{"--set", "problem.rod.vary.k=[0.123, 0.456, 0.333, 3]", "--library",
                         "known.h5"};
  const auto with = [&](Arguments more) {
    more.insert(more.end(), unseen.begin(), unseen.end());
    return more;
  };
  const Outcome near = solve("near.h5", with({"--problem", "rod[k=0.123]"}));
  EXPECT_EQ(near.status, 0);
  EXPECT_THAT(near.out, HasSubstr("networks meets the tolerance"));
  const Outcome far = solve("far.h5", with({"--problem", "rod[k=3]"}));
  EXPECT_EQ(far.status, 0);
  EXPECT_THAT(far.out,
              AllOf(Not(HasSubstr("meets the tolerance")), HasSubstr("search starts from")));
  EXPECT_THAT(solve("many.h5", with({"--problem", "rod"})).out, HasSubstr("1: rod[k=3]"));

  std::filesystem::remove(folder / "known.h5");
  for (const char* file : {"near.h5", "far.h5", "many.h5"})
    EXPECT_THAT(folder.numbers(file, "final_relative_rms"), Each(Le(1e-3))) << file;
  EXPECT_NEAR(value_at("near.h5", 0, "x=0.5,t=1"), std::exp(-0.123 * M_PI * M_PI), 5e-4);
}

TEST_F(Family, SaysWhenABasisDoesNotSuitIt) {
  folder.write("s.toml", R"toml([problem.front]
unknowns = ["u"]
domain = ["-1 <= x <= 1"]
equations = ["u' = 30*(1 - tanh(30*(x - c))^2)"]
conditions = ["u(-1) = tanh(30*(-1 - c))"]
exact = "tanh(30*(x - c))"
vary.c = { from = -0.7, to = 0.7, count = 12 }
)toml");
  const Outcome outcome = solve("out.h5");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("trained one by one"));
  EXPECT_THAT(folder.numbers("out.h5", "final_relative_rms"), AllOf(SizeIs(12), Each(Le(1e-3))));
}

TEST_F(Family, TakesUnlikeAndEqualProblemsAndNamesThoseThatMiss) {
  folder.write("s.toml", std::string(cooling) + R"toml(
[problem.burst]
unknowns = ["u", "v"]
domain = ["0 <= t <= 2"]
equations = ["u' = u^2", "v' = u"]
conditions = ["u(0) = 1", "v(0) = 0"]
[problem.same]
extends = "rod"
vary.k = [0.2]
)toml");
  const Outcome outcome =
      solve("out.h5", {"--set", "problem.rod.vary.k=[0.2, 0.3]", "--seconds", "0.5"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("MISSED by 1: burst"));
  EXPECT_THAT(outcome.err, HasSubstr("note: burst: "));
  EXPECT_EQ(value_at("out.h5", 3, "x=0.5,t=1"), value_at("out.h5", 1, "x=0.5,t=1"));
  EXPECT_NEAR(value_at("out.h5", 2, "x=0.5,t=1"), std::exp(-0.3 * M_PI * M_PI), 5e-4);
}

TEST_F(Family, KeepsWhatItHasTrainedWhenStopped) {
  const Process process =
      folder.start({"solve", "s.toml", "-o", "out.h5", "-v", "--threads=1", "--set",
                    "problem.rod.vary.k.count=400", "--tolerance=1e-9"});
  await(process, [&] {
    return std::filesystem::exists(process.err) && std::filesystem::file_size(process.err) > 0;
  });
  kill(process.id, SIGTERM);
  const Outcome outcome = process.wait();
  EXPECT_EQ(outcome.status, 75);
  EXPECT_THAT(outcome.err, HasSubstr("To go on, repeat the command."));
  EXPECT_NEAR(value_at("out.h5", 0, "x=0.5,t=1"), std::exp(-0.1 * M_PI * M_PI), 1e-6);
}

TEST_F(Family, GoesOnAfterKillsAndStopsToTheSameBits) {
  solve_whole();
  ASSERT_EQ(interrupt(SIGKILL, 1000).status, 128 + SIGKILL);
  EXPECT_THAT(folder.run({"summary", "out.h5"}).err, HasSubstr("has not finished"));
  EXPECT_EQ(interrupt(SIGTERM, 1000).status, 75);
  EXPECT_EQ(folder.run({"summary", "out.h5"}).status, 0);
  interrupt(SIGKILL, 1000, {}, 2);
  expect_resumes(2);
}

TEST_F(Family, DoesOnlyWhatItsJournalLacks) {
  const auto steps = [](const Outcome& outcome) { return std::ranges::count(outcome.err, '['); };
  // The second name keeps the whole journal when the first is removed.
  folder.write("out.h5.journal", "");
  std::filesystem::create_hard_link(folder / "out.h5.journal", folder / "kept");
  ASSERT_GE(steps(solve("out.h5", {"-v"})), 41);
  std::filesystem::rename(folder / "out.h5", folder / "whole.h5");
  const std::string whole = folder.read("kept");
  std::string damaged = whole;
  damaged[500] ^= 1;  // in the first network
  for (const auto& [journal, lost] :
       {std::pair(whole, 0), {whole.substr(0, whole.size() - 1), 1}, {damaged, 1}}) {
    folder.write("out.h5.journal", journal);
    EXPECT_EQ(steps(solve("out.h5", {"-v"})), lost);
    EXPECT_THAT(folder.differences("out.h5", "whole.h5"), IsEmpty());
    std::filesystem::remove(folder / "out.h5");
  }
}

TEST_F(Family, UnfinishedWorkGivesWayOnlyToForceWhichNeedNotBeRepeated) {
  solve_whole();
  interrupt(SIGKILL, 1000, {"--seconds", "30"});
  const std::string journal = folder.read("out.h5.journal");
  EXPECT_THAT(solve("out.h5").err, HasSubstr("begun with other options"));
  EXPECT_THAT(solve("out.h5", {"--seconds", "30", "--library", "whole.h5"}).err,
              HasSubstr("other libraries"));
  EXPECT_THAT(solve("out.h5", {"--problem", "rod[k=0.1]"}).err, HasSubstr("on other problems"));
  EXPECT_THAT(folder.run({"run", "s.toml", "-o", "out.h5"}).err, HasSubstr("unfinished work of"));
  EXPECT_TRUE(folder.read("out.h5.journal") == journal);

  folder.write("out.h5", "old results");
  interrupt(SIGKILL, 1000, {"--force"});
  EXPECT_EQ(folder.read("out.h5"), "old results");
  expect_resumes();
}

}  // namespace
}  // namespace reprise::testing
