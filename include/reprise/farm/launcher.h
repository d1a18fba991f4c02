#pragma once

#include <optional>
#include <string>

namespace reprise::farm {

/// What a launcher has told this process through its environment, known without starting MPI.
struct Launch {
  int rank = 0;
  std::optional<int> size;  // PMIx does not say
};

/// None for a process that runs by itself, as a command typed in an interactive Slurm shell does.
std::optional<Launch> find_launch();

/// The name and version of the MPI library, which decide the launchers that can start it.
std::string mpi_library();

}  // namespace reprise::farm
