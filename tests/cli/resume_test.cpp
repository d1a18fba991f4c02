#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "reprise/base/random.h"
#include "reprise/base/spelling.h"
#include "reprise/store/batch.h"
#include "support.h"
#include "support/families.h"
#include "support/processes.h"

namespace reprise::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

const Arguments command{"run",   "s.toml",         "-o",    "out.h5",
                        "--set", "study.seeds=24", "--set", "study.epochs=400"};
constexpr std::size_t runs = 24 * 18;
constexpr std::size_t record_bytes = sizeof(store::RecordHead) + 2 * 12 * 8 + 3 * 401 * 4;

Arguments with(Arguments arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

class Resume : public ::testing::Test {
 protected:
  Resume() { folder.write("s.toml", support::family + support::all_pairs); }

  void run_undisturbed() {
    ASSERT_EQ(folder.run(command).status, 0);
    fs::rename(folder / "out.h5", folder / "undisturbed.h5");
  }

  void await_journal(const Process& process, std::size_t bytes) const {
    await(process, [&] {
      std::error_code absent;
      return fs::file_size(folder / "out.h5.journal", absent) >= bytes && !absent;
    });
  }

  std::size_t rows_held() const { return store::Results(folder / "out.h5").rows().size(); }

  /// Resumes, and expects it to train just the runs that are not held.
  void expect_resumes(std::size_t held) {
    const Outcome outcome = folder.run(command);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    if (held == runs) {
      EXPECT_THAT(outcome.err, Not(HasSubstr("Training")));
    } else {
      EXPECT_THAT(outcome.err, HasSubstr("Training " + counted(double(runs - held), "run")));
    }
    EXPECT_THAT(folder.differences("out.h5", "undisturbed.h5"), IsEmpty());
    EXPECT_THAT(folder.list(), ::testing::ElementsAre("out.h5", "s.toml", "undisturbed.h5"));
    fs::remove(folder / "out.h5");
  }

  /// Starts the study with a last problem whose runs take a minute, and waits for the others.
  Process start_endless(const Arguments& more = {}, int ranks = 0) {
    folder.write("s.toml", support::family + "[problem.z]\nextends='a'\npoints=20000\n");
    Process process = folder.start(with({"run", "s.toml", "-o", "out.h5", "--set",
                                         "study.epochs=40000", "--set", "output.record=100"},
                                        more),
                                   ranks);
    await_journal(process, record_bytes);
    return process;
  }

  /// Runs with a limit on the size of files, which a program meets as it does a full disk.
  Outcome run_with_room(std::size_t bytes) const {
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{bytes, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tight);
    const Process process = folder.start(command);
    setrlimit(RLIMIT_FSIZE, &usual);
    return process.wait();
  }

  /// Leaves a journal that holds every run: the tables of the result file do not fit.
  void fill_journal() {
    ASSERT_EQ(run_with_room(fs::file_size(folder / "undisturbed.h5") - 1000).status, 1);
    ASSERT_EQ(rows_held(), runs);
  }

  Folder folder;
};

TEST_F(Resume, AfterAKillAtAnyMoment) {
  run_undisturbed();
  for (int trial = 0; trial < 12; ++trial) {
    Random random(trial);
    const std::size_t wanted = trial % 4 == 3 ? runs : 1 + random.below(runs);
    const bool launched = trial >= 9;
    const Process process = folder.start(command, launched ? 2 : 0);
    await_journal(process, wanted * record_bytes);
    const pid_t victim =
        launched && trial > 9 ? process_of_rank(process.id, trial - 10) : process.id;
    if (victim > 0) kill(victim, SIGKILL);
    process.wait();
    // Ranks whose mpirun was killed are no children to wait for, but they hold the lock.
    EXPECT_EQ(folder.run(with(command, {"--shard", "0/2"})).status, 2);
    expect_resumes(rows_held());
  }
}

TEST_F(Resume, FromATornOrDamagedJournal) {
  run_undisturbed();
  fill_journal();
  const std::string journal = folder.read("out.h5.journal");
  for (int trial = 0; trial < 8; ++trial) {
    std::string damaged = journal;
    const std::size_t at = 2000 + Random(trial).below(journal.size() - 2000);
    if (trial % 2 == 0) {
      damaged.resize(at);
    } else {
      damaged[at] ^= 1;
    }
    folder.write("out.h5.journal", damaged);
    const std::size_t held = rows_held();
    EXPECT_LT(held, runs);
    EXPECT_GE(held + 2 * 24, trial % 2 == 0 ? at / record_bytes : runs)
        << "more than one batch is lost";
    expect_resumes(held);
  }
  folder.write("out.h5.journal", "no longer the study" + journal.substr(100));
  expect_resumes(runs);
  folder.write("out.h5.journal", journal.substr(0, 5));
  expect_resumes(0);
}

TEST_F(Resume, AfterAFullDisk) {
  run_undisturbed();
  const std::size_t size = fs::file_size(folder / "undisturbed.h5");
  // Before training, in the journal, and twice in the tables of the result file.
  for (const std::size_t room : {size / 2, runs * record_bytes, size - 100'000, size - 1}) {
    const Outcome outcome = run_with_room(room);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("out.h5"), HasSubstr("File too large")));
    EXPECT_FALSE(fs::exists(folder / "out.h5"));
    EXPECT_EQ(rows_held() == 0, room == size / 2);
    expect_resumes(rows_held());
  }
}

TEST_F(Resume, AnUnfinishedStudyReadsAsTheFinishedOneDoes) {
  run_undisturbed();
  fill_journal();
  fs::resize_file(folder / "out.h5.journal", runs * record_bytes / 2);
  const store::Results part(folder / "out.h5"), whole(folder / "undisturbed.h5");
  EXPECT_FALSE(part.finished());
  EXPECT_EQ(part.expected_runs(), runs);
  ASSERT_THAT(part.rows(), Not(IsEmpty()));
  for (std::size_t row = 0; row < part.rows().size(); ++row) {
    const int kind = part.rows()[row].kind;
    const std::size_t same = whole.rows_of(kind).first + part.rows()[row].seed_index;
    EXPECT_EQ(part.final_weights(row), whole.final_weights(same));
    EXPECT_EQ(part.curves(store::Curve::e_de, {row, row + 1}),
              whole.curves(store::Curve::e_de, {same, same + 1}));
    EXPECT_EQ(part.facts(kind).scales.unknown, whole.facts(kind).scales.unknown);
  }
  const Outcome changed = folder.run(with(command, {"--set", "network.hidden=[5]"}));
  EXPECT_EQ(changed.status, 2);
  EXPECT_THAT(changed.err, HasSubstr("network.hidden"));
  EXPECT_THAT(folder.run({"merge", "out.h5", "-o", "merged.h5"}).err, HasSubstr("unfinished"));
}

TEST_F(Resume, SignalsStopLongRunsAndSayHowToGoOn) {
  for (const auto& [signal, ranks] :
       {std::pair(SIGINT, 0), {SIGTERM, 0}, {SIGUSR1, 0}, {SIGUSR1, 3}}) {
    const Process process = start_endless({}, ranks);
    kill(process.id, signal);
    const Outcome outcome = process.wait();
    EXPECT_EQ(outcome.status, 75);
    EXPECT_THAT(outcome.err, HasSubstr("To go on, repeat the command."));
    EXPECT_GT(rows_held(), 0);
    EXPECT_FALSE(fs::exists(folder / "out.h5"));
    fs::remove(folder / "out.h5.journal");
  }
}

TEST_F(Resume, ASecondWriterIsRefusedAndHarmsNothing) {
  const Process first = start_endless();
  const Outcome second = folder.run(with(command, {"--force"}));
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("another process is writing"));
  EXPECT_TRUE(fs::exists(folder / "out.h5.partial"));
  kill(first.id, SIGTERM);
  EXPECT_EQ(first.wait().status, 75);
  EXPECT_GT(rows_held(), 0);
}

TEST_F(Resume, ForceKeepsTheOldFileUntilTheNewOneIsWholeAndNeedNotBeRepeated) {
  folder.write("out.h5", "old results");
  const Process process = start_endless({"--force"});
  kill(process.id, SIGTERM);
  const auto says_how_to_undo = HasSubstr("to get it back, delete out.h5.journal");
  EXPECT_THAT(process.wait().err, AllOf(HasSubstr("without --force"), says_how_to_undo));
  const Outcome summary = folder.run({"summary", "out.h5"});
  EXPECT_THAT(summary.out + summary.err, says_how_to_undo);
  EXPECT_THAT(folder.run(command).err, says_how_to_undo);
  EXPECT_EQ(folder.read("out.h5"), "old results");

  folder.write("s.toml", support::family);
  const Arguments rest{"run",   "s.toml",           "-o", "out.h5", "--set", "study.epochs=40000",
                       "--set", "output.record=100"};
  folder.write("out.h5", "newer results");
  EXPECT_EQ(folder.run(rest).status, 2) << "--force was not given for this file";
  folder.write("out.h5", "old results");
  EXPECT_THAT(folder.run(rest).err, AllOf(HasSubstr("already"), HasSubstr("Wrote 18 runs")));
}

}  // namespace
}  // namespace reprise::testing
