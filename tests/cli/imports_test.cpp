#include <gmock/gmock.h>

#include <csignal>

#include "reprise/store/results.h"
#include "support.h"
#include "support/processes.h"

namespace reprise::testing {
namespace {

class FromFile : public ::testing::Test {
 protected:
  FromFile() {
    const std::string common = R"toml(
      study = { seeds = 2, epochs = 12 }
      network.hidden = [3]
      [problem.fin]
      unknowns = "T"
      domain = "0 <= x <= 2"
      equations = "T_xx = k*(T - 300)"
      conditions = ["T(0) = 350", "T_x(2) = 0"]
    )toml";
    folder.write("old.toml", common + "vary.k = [0.5, 1]");
    folder.write("new.toml", common + R"toml(vary.k = [1]
      [[transfer]]
      from = "old.h5"
      sources = "fin"
      targets = "fin"
      reuse = ["copy", "auto"])toml");
    EXPECT_EQ(run("old").status, 0);
  }

  Outcome run(const std::string& name, const Arguments& overrides = {}, int ranks = 0) const {
    return folder.run(command(name, overrides), ranks);
  }

  static Arguments command(const std::string& name, const Arguments& overrides) {
    Arguments words{"run", name + ".toml", "-o", name + ".h5"};
    for (const std::string& each : overrides) words.insert(words.end(), {"--set", each});
    return words;
  }

  void expect_refusal(const Arguments& overrides, const std::string& cause) const {
    const Outcome outcome = run("new", overrides);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(cause));
  }

  /// Expects so many copies, each of which starts where its source's scratch run ended.
  void expect_copies(int count, const std::string& file = "old.h5") const {
    const store::Results before(folder / file), after(folder / "new.h5");
    for (std::size_t row = 0; row < after.rows().size(); ++row) {
      const study::Kind& kind = after.plan().kinds[after.rows()[row].kind];
      if (kind.reuse != reuse::Reuse::copy) continue;
      for (std::size_t other = 0; other < before.rows().size(); ++other) {
        const study::Kind& source = before.plan().kinds[before.rows()[other].kind];
        const bool is_partner = source.baseline < 0 && source.method == kind.method &&
                                before.rows()[other].seed_index == after.rows()[row].seed_index;
        if ((is_partner || before.rows().size() == 1) &&
            target_of(before.study(), source).name == source_name(after.study(), kind)) {
          count -= int(after.initial_weights(row) == before.final_weights(other));
        }
      }
    }
    EXPECT_EQ(count, 0);
  }

  Folder folder;
};

TEST_F(FromFile, TakesTheScratchRunOfTheSameMethodAndSeed) {
  ASSERT_EQ(run("new", {}, 2).status, 0);
  expect_copies(8);
  EXPECT_EQ(folder.strings("new.h5", "source").size(), 16);
  EXPECT_EQ(folder.strings("new.h5", "source")[4], "fin[k=0.5]");
  EXPECT_EQ(folder.run({"check", "new.toml"}).status, 0);
}

TEST_F(FromFile, BothStudiesCanGetMoreSeeds) {
  ASSERT_EQ(run("new").status, 0);
  expect_refusal({"study.seeds=3"}, "in old.h5, fin[k=0.5] has no run of seed 2");
  ASSERT_EQ(run("old", {"study.seeds=3"}).status, 0);
  EXPECT_THAT(run("new", {"study.seeds=3"}).err, ::testing::HasSubstr("Training 8 runs"));
  expect_copies(12);
}

TEST_F(FromFile, GrowsAndMergesWhenTheOtherFileIsGone) {
  const std::string more = "transfer.reuse=['copy','auto','refit']";
  ASSERT_EQ(folder.run({"run", "new.toml", "-o", "whole.h5", "--set", more}).status, 0);
  for (const std::string part : {"0", "1"})
    ASSERT_EQ(folder.run({"run", "new.toml", "-o", part + ".h5", "--shard", part + "/2"}).status,
              0);
  std::filesystem::remove(folder / "old.h5");
  expect_refusal({}, "there is no file old.h5");
  ASSERT_EQ(folder.run({"merge", "0.h5", "1.h5", "-o", "new.h5"}).status, 0);
  EXPECT_THAT(run("new").err, ::testing::HasSubstr("up to date"));
  expect_refusal({"study.seeds=3"}, "for seed 2");
  ASSERT_EQ(run("new", {more}).status, 0);
  EXPECT_THAT(folder.differences("new.h5", "whole.h5"), ::testing::IsEmpty());
}

TEST_F(FromFile, AKilledStudyResumesWhenTheOtherFileIsGone) {
  const Arguments longer{"study.epochs=4000", "transfer.reuse=copy", "problem.fin.points=3000"};
  const Process process = folder.start(command("new", longer));
  await(process, [&] {
    std::error_code absent;
    return std::filesystem::file_size(folder / "new.h5.journal", absent) > 40'000 && !absent;
  });
  kill(process.id, SIGKILL);
  process.wait();
  std::filesystem::rename(folder / "old.h5", folder / "moved.h5");
  ASSERT_EQ(run("new", longer).status, 0);
  expect_copies(8, "moved.h5");
}

TEST_F(FromFile, RefusesWeightsThatHaveChanged) {
  ASSERT_EQ(run("new").status, 0);
  std::filesystem::remove(folder / "old.h5");
  ASSERT_EQ(run("old", {"study.epochs=13"}).status, 0);
  const std::string held = folder.read("new.h5");
  expect_refusal({}, "have changed since");
  EXPECT_EQ(folder.read("new.h5"), held);
}

TEST_F(FromFile, RefusesSourcesThatDoNotFit) {
  expect_refusal({"network.hidden=[4]"}, "another shape of network");
  expect_refusal({"network.activation=tanh"}, "another shape of network");
  expect_refusal({"transfer.sources=fun"}, "unknown problem 'fun' in old.h5");
  expect_refusal({"transfer.from=old.toml"}, "not a result file");
  const std::string held = folder.read("old.h5");
  EXPECT_EQ(folder.run({"run", "new.toml", "-o", "old.h5", "--force"}).status, 2);
  EXPECT_EQ(folder.read("old.h5"), held);

  std::filesystem::remove(folder / "old.h5");
  ASSERT_EQ(run("old", {"study.methods=trial", "sweep.optimizer.grow=[1.3,1.4]"}).status, 0);
  expect_refusal({}, "has no run under `penalty`");
  expect_refusal({"transfer.source_method=trial"}, "several settings");
  EXPECT_EQ(run("new", {"transfer.source_method=trial", "sweep.optimizer.grow=[1.4]"}).status, 0);
}

TEST_F(FromFile, AProblemsOnlyRunServesEverySeed) {
  std::filesystem::remove(folder / "old.h5");
  ASSERT_EQ(run("old", {"study.methods=trial", "study.seeds=[7]", "problem.fin.vary.k=[2]"}).status,
            0);
  ASSERT_EQ(run("new").status, 0);
  expect_copies(4);
}

TEST_F(FromFile, SaysWhatToDoWithSolutionsThatItCannotTake) {
  Arguments solve{"solve", "old.toml", "-o", "old.h5", "--force", "--tolerance=1e-3"};
  ASSERT_EQ(folder.run(solve).status, 0);
  expect_refusal({"transfer.reuse=basis"}, "use `reprise solve --library old.h5`");
  solve.emplace_back("--problem=fin[k=1]");
  ASSERT_EQ(folder.run(solve).status, 0);
  expect_refusal({"transfer.reuse=basis"}, "`reprise solve --library` takes networks of any shape");
}

TEST_F(FromFile, ReadsFormat1) {
  const std::string released = SOURCE_FOLDER "/tests/data/format1/study.h5";
  const Outcome outcome = run("new", {"transfer.from=" + released});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, ::testing::HasSubstr("did not centre"));
  expect_copies(16, released);
}

}  // namespace
}  // namespace reprise::testing
