#include "reprise/farm/launcher.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

namespace reprise::farm {
namespace {

using Variables = std::map<std::string, int>;

/// As "rank of size", with nothing in the environment but these variables.
std::string launch_with(Variables variables, Variables more = {}) {
  variables.merge(more);
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(name + "=" + std::to_string(value));
  std::vector<char*> pointers(entries.size() + 1);
  std::ranges::transform(entries, pointers.begin(), [](std::string& text) { return text.data(); });
  char** const usual = std::exchange(environ, pointers.data());
  const std::optional<Launch> launch = find_launch();
  environ = usual;
  if (!launch) return "alone";
  return std::to_string(launch->rank) + " of " +
         (launch->size ? std::to_string(*launch->size) : "?");
}

const Variables open_mpi{{"OMPI_COMM_WORLD_RANK", 2}, {"OMPI_COMM_WORLD_SIZE", 3}};
const Variables mpich{{"PMI_RANK", 2}, {"PMI_SIZE", 3}, {"MPI_LOCALNRANKS", 3}};
const Variables slurm_step{{"SLURM_PROCID", 1}, {"SLURM_STEP_NUM_TASKS", 4}};

TEST(Launcher, EachSaysItsRankAndSize) {
  EXPECT_EQ(launch_with({}), "alone");
  EXPECT_EQ(launch_with(open_mpi), "2 of 3");
  EXPECT_EQ(launch_with(mpich), "2 of 3");
  EXPECT_EQ(launch_with({{"PMI_RANK", 1}, {"PMI_SIZE", 2}}), "1 of 2");
  EXPECT_EQ(launch_with({{"PMIX_RANK", 5}}), "5 of ?");
  EXPECT_EQ(launch_with(slurm_step), "1 of 4");
  EXPECT_EQ(launch_with(slurm_step, {{"PMIX_RANK", 1}}), "1 of 4");
}

TEST(Launcher, ABatchScriptAndAStepOfOneTaskNeedNoMpi) {
  EXPECT_EQ(launch_with({{"SLURM_PROCID", 0}, {"SLURM_NTASKS", 8}}), "alone");
  EXPECT_EQ(launch_with({{"SLURM_PROCID", 0}, {"SLURM_STEP_NUM_TASKS", 1}, {"PMIX_RANK", 0}}),
            "alone");
}

TEST(Launcher, ACommandInASlurmShellRunsAloneUnlessItHasItsOwnLauncher) {
  Variables shell{{"SLURM_PROCID", 0},
                  {"SLURM_STEP_NUM_TASKS", 4},
                  {"PMIX_RANK", 0},
                  {"SLURM_PTY_PORT", 4000},
                  {"SLURM_TASK_PID", 1}};
  if (getpgid(1) == getpgrp()) GTEST_SKIP() << "there is no process group but this one";
  EXPECT_EQ(launch_with(shell), "alone");
  EXPECT_EQ(launch_with(open_mpi, shell), "2 of 3");
  EXPECT_EQ(launch_with(mpich, shell), "2 of 3");
  shell["SLURM_TASK_PID"] = getpid();
  EXPECT_EQ(launch_with(shell), "0 of 4") << "an srun in that shell makes this process the task";
}

}  // namespace
}  // namespace reprise::farm
