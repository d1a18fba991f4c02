#pragma once

#include <sys/wait.h>

#include <fstream>
#include <thread>

#include "cli/support.h"

namespace reprise::testing {

/// Waits until the condition holds or the process has ended.
template <typename Condition>
void await(const Process& process, const Condition& holds) {
  for (siginfo_t ended{}; !holds() && ended.si_pid == 0;
       waitid(P_PID, process.id, &ended, WEXITED | WNOHANG | WNOWAIT)) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

/// The process of a rank, among the descendants of mpirun; 0 if it has gone.
inline pid_t process_of_rank(pid_t launcher, int rank) {
  const std::string id = std::to_string(launcher), value = "=" + std::to_string(rank);
  std::ifstream children("/proc/" + id + "/task/" + id + "/children");
  for (pid_t child = 0; children >> child;) {
    std::ifstream environment("/proc/" + std::to_string(child) + "/environ");
    for (std::string entry; std::getline(environment, entry, '\0');) {
      if (entry == "OMPI_COMM_WORLD_RANK" + value || entry == "PMI_RANK" + value) return child;
    }
    if (const pid_t descendant = process_of_rank(child, rank)) return descendant;
  }
  return 0;
}

}  // namespace reprise::testing
