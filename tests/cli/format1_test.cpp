// The files of tests/data/format1, which release 0.1.0 wrote, must give the numbers that it gave.

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>

#include "records.h"
#include "support.h"

namespace reprise::testing {
namespace {

/// Later kernels may round differently.
void expect_same_cell(const std::string& found, const std::string& released) {
  char* end = nullptr;
  const double number = std::strtod(released.c_str(), &end);
  if (found == released || found.empty() || released.empty() || *end != '\0') {
    EXPECT_EQ(found, released);
  } else {
    EXPECT_NEAR(std::stod(found), number, 1e-9 * (1 + std::abs(number)));
  }
}

class Format1 : public ::testing::Test {
 protected:
  Format1() { std::filesystem::copy(SOURCE_FOLDER "/tests/data/format1", folder / ""); }

  void expect_table(const std::string& command, const std::string& name,
                    const std::vector<std::string>& columns) const {
    const Outcome outcome = folder.run({command, name + ".h5", "--csv"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const std::vector<Record> found = records_of(outcome.out);
    const std::vector<Record> released = records_of(folder.read(name + "." + command + ".csv"));
    ASSERT_FALSE(released.empty());
    ASSERT_EQ(found.size(), released.size());
    for (std::size_t row = 0; row < found.size(); ++row) {
      for (const std::string& column : columns) {
        SCOPED_TRACE(::testing::Message() << name << ", row " << row << ", " << column);
        expect_same_cell(found[row].at(column), released[row].at(column));
      }
    }
  }

  void expect_solutions(const std::string& name) const {
    const auto released = cells_of(folder.read(name + ".eval.csv"));
    ASSERT_FALSE(released.empty());
    for (std::size_t run = 0; run < released.size(); ++run) {
      SCOPED_TRACE(name + ", run " + std::to_string(run));
      const Outcome outcome = folder.run(
          {"eval", name + ".h5", "--run", std::to_string(run), "--grid", "4", "--residual"});
      ASSERT_EQ(outcome.status, 0) << outcome.err;
      std::vector<std::string> found;
      for (const auto& line : cells_of(outcome.out.substr(outcome.out.find('\n') + 1))) {
        found.insert(found.end(), line.begin(), line.end());
      }
      ASSERT_EQ(found.size(), released[run].size());
      for (std::size_t i = 0; i < found.size(); ++i) expect_same_cell(found[i], released[run][i]);
    }
  }

  Folder folder;
};

// Verdicts and speed-ups follow today's rules, and are left out.
TEST_F(Format1, SummaryGivesTheSameErrors) {
  for (const char* name : {"study", "unfinished"}) {
    expect_table("summary", name,
                 {"setting", "method", "target", "source", "reuse", "block", "seeds", "diverged",
                  "median_final_rms", "relative_error", "median_final_residual", "setup_epochs",
                  "chosen_source", "pairs", "error_ratio"});
  }
}

TEST_F(Format1, ClassesGivesTheSameScores) {
  for (const char* name : {"study", "unfinished"}) {
    expect_table("classes", name, {"setting", "method", "source", "target", "score"});
  }
}

TEST_F(Format1, EvalGivesTheSameSolutions) {
  for (const char* name : {"study", "unfinished", "forms", "solution"}) expect_solutions(name);
}

TEST_F(Format1, ShardsMerge) {
  const Outcome outcome = folder.run({"merge", "part0.h5", "part1.h5", "-o", "whole.h5"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  std::vector<double> errors = folder.numbers("part0.h5", "final_rms");
  for (const double error : folder.numbers("part1.h5", "final_rms")) errors.push_back(error);
  EXPECT_THAT(folder.numbers("whole.h5", "final_rms"),
              ::testing::UnorderedElementsAreArray(errors));
  // Each part starts with a run under `penalty`, and ends with one under `trial`.
  const auto solution = [&](const char* file, const char* run) {
    return folder.run({"eval", file, "--run", run, "--grid", "4"}).out;
  };
  EXPECT_THAT(
      solution("part0.h5", "1"),
      ::testing::AllOf(::testing::StartsWith("x,u\n0,1\n"),
                       ::testing::AnyOf(solution("whole.h5", "2"), solution("whole.h5", "3"))));
}

}  // namespace
}  // namespace reprise::testing
