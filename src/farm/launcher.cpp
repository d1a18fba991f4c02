#include "reprise/farm/launcher.h"

#include <mpi.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace reprise::farm {
namespace {

std::optional<int> environment_number(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional(std::atoi(value)) : std::nullopt;
}

std::optional<Launch> launch_in(const char* rank_name, const char* size_name) {
  const std::optional<int> rank = environment_number(rank_name);
  if (!rank) return std::nullopt;
  return Launch{*rank, environment_number(size_name)};
}

/// Under `srun --pty` the shell is the task, and its commands only inherit the task's variables.
/// An interactive shell gives each command a process group of its own; a wrapper script does not.
bool typed_in_slurm_shell() {
  const std::optional<int> task = environment_number("SLURM_TASK_PID");
  return environment_number("SLURM_PTY_PORT") && (!task || getpgid(*task) != getpgrp());
}

}  // namespace

std::optional<Launch> find_launch() {
  // The mpirun of Open MPI and that of MPICH come first, since they run inside Slurm's steps.
  if (const auto launch = launch_in("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")) return launch;
  if (environment_number("MPI_LOCALNRANKS")) return launch_in("PMI_RANK", "PMI_SIZE");
  if (typed_in_slurm_shell()) return std::nullopt;
  // A batch script has SLURM_PROCID too, but is no step.
  if (const auto step = launch_in("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"); step && step->size) {
    return step->size > 1 ? step : std::nullopt;
  }
  if (const auto launch = launch_in("PMI_RANK", "PMI_SIZE")) return launch;
  const std::optional<int> rank = environment_number("PMIX_RANK");
  return rank ? std::optional(Launch{*rank, std::nullopt}) : std::nullopt;
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> description{};
  int length = 0;
  MPI_Get_library_version(description.data(), &length);  // allowed before MPI_Init
  std::string name;
  for (const char letter : std::string_view(description.data())) {
    if (letter == ',' || letter == '\n') break;
    const bool is_blank = letter == ' ' || letter == '\t';
    if (!is_blank || !name.ends_with(' ')) name += is_blank ? ' ' : letter;
  }
  return name;
}

}  // namespace reprise::farm
