// The program under the locks and the libm of other clusters.

#include <gmock/gmock.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "reprise/store/results.h"
#include "support.h"
#include "support/families.h"

namespace reprise::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class OtherCluster : public ::testing::Test {
 protected:
  /// With one of the variables of tests/support/other_cluster.c set.
  Process start_there(const char* variable, const char* value, const Arguments& arguments) const {
    setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 0);
    setenv("LD_PRELOAD", OTHER_CLUSTER_LIBRARY, 1);
    setenv(variable, value, 1);
    Process process = folder.start(arguments);
    unsetenv(variable);
    unsetenv("LD_PRELOAD");
    return process;
  }

  /// Waits for a writer to have taken the path over from any other.
  std::filesystem::path await_writer(const std::filesystem::path& other = {}) const {
    for (int attempt = 0; attempt < 30'000; ++attempt) {
      std::error_code absent;
      for (const auto& entry :
           std::filesystem::directory_iterator(folder / "out.h5.partial", absent)) {
        if (entry != other && exists(entry.path() / "results", absent)) return entry;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    throw std::runtime_error("no writer appeared");
  }

  Folder folder;
};

TEST_F(OtherCluster, WithoutLocksEveryCommandWorks) {
  folder.write("s.toml", support::family);
  for (const Arguments& command : {Arguments{"run", "s.toml", "-o", "out.h5"},
                                   {"run", "s.toml", "-o", "out.h5", "--set", "study.seeds=4"},
                                   {"merge", "out.h5", "-o", "merged.h5"},
                                   {"solve", "s.toml", "--problem", "a", "-o", "a.h5"},
                                   {"summary", "merged.h5"}}) {
    const Outcome outcome = start_there("OTHER_LOCKS", "missing", command).wait();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
}

TEST_F(OtherCluster, AWriterThatWasDisplacedLeavesTheOutputAndTheJournalAlone) {
  folder.write("s.toml", support::family + support::all_pairs);
  const Arguments command{"run",   "s.toml",           "-o",    "out.h5",
                          "--set", "study.seeds=100",  "--set", "study.epochs=1000",
                          "--set", "output.record=log"};
  const Process first = start_there("OTHER_LOCKS", "local", command);
  const std::filesystem::path first_folder = await_writer();
  kill(first.id, SIGSTOP);
  const Process second = start_there("OTHER_LOCKS", "local", command);
  await_writer(first_folder);
  kill(second.id, SIGKILL);
  second.wait();
  const std::size_t held = store::Results(folder / "out.h5").rows().size();
  kill(first.id, SIGCONT);
  const Outcome displaced = first.wait();
  EXPECT_EQ(displaced.status, 1);
  EXPECT_THAT(displaced.err, HasSubstr("another process has taken over out.h5"));
  EXPECT_FALSE(exists(folder / "out.h5"));
  EXPECT_GE(store::Results(folder / "out.h5").rows().size(), held);

  EXPECT_EQ(folder.run(command).status, 0);
  EXPECT_THAT(folder.list(), ElementsAre("out.h5", "s.toml"));
}

TEST_F(OtherCluster, AnotherLibmReadsMergesAndExtendsAndSaysSo) {
  folder.write("s.toml", R"toml(
    study = { seeds = 2, epochs = 10 }
    [problem.p]
    unknowns = ["u"]
    domain = ["0 <= t <= sinh(1)"]
    equations = ["u_t + erf(k)*u = 0"]
    conditions = ["u(0) = asinh(k)*exp(-k)"]
    vary = { k = { from = 0.3, to = 2, count = 4, spacing = "log" } }
    [[transfer]]
    sources = ["p"]
    targets = ["p"]
    reuse = "auto")toml");
  const auto there = [&](const Arguments& arguments) {
    return start_there("OTHER_LIBM", "1", arguments).wait();
  };
  const Outcome made = folder.run({"run", "s.toml", "-o", "out.h5"});
  EXPECT_THAT(made.err, Not(HasSubstr("libm")));
  EXPECT_EQ(there({"summary", "out.h5"}).out, folder.run({"summary", "out.h5"}).out);
  EXPECT_THAT(there({"run", "s.toml", "-o", "out.h5"}).err, HasSubstr("up to date"));

  ASSERT_EQ(folder.run({"run", "s.toml", "-o", "0.h5", "--shard", "0/2"}).status, 0);
  ASSERT_EQ(there({"run", "s.toml", "-o", "1.h5", "--shard", "1/2"}).status, 0);
  const Outcome merged = folder.run({"merge", "0.h5", "1.h5", "-o", "merged.h5"});
  EXPECT_EQ(merged.status, 0);
  EXPECT_THAT(merged.err, HasSubstr("more than one libm"));

  const Outcome extended = there({"run", "s.toml", "-o", "out.h5", "--set", "study.seeds=3"});
  EXPECT_EQ(extended.status, 0);
  EXPECT_THAT(extended.err,
              AllOf(HasSubstr("more than one libm: glibc"), HasSubstr("Training 16 runs")));
  EXPECT_EQ(store::Results(folder / "out.h5").platforms().libms.size(), 2);
}

}  // namespace
}  // namespace reprise::testing
