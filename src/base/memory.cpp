#include "reprise/base/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>

namespace reprise {
namespace {

/// The tightest limit of this process's control groups and those above them, as Slurm and
/// containers set. Version 2 of them names no controller.
double control_group_limit() {
  double least = HUGE_VAL;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, controllers, name; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, name);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const std::filesystem::path root = std::filesystem::path("/sys/fs/cgroup") / controllers;
    for (auto group = std::filesystem::path(name).relative_path();; group = group.parent_path()) {
      std::ifstream file(root / group /
                         (controllers.empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (double bytes = 0; file >> bytes) least = std::min(least, bytes);
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace

double heap_bytes() {
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
  return double(heap.uordblks) + double(heap.hblkhd);
#else
  const auto heap = mallinfo();
  return double(unsigned(heap.uordblks)) + double(unsigned(heap.hblkhd));
#endif
}

MemoryLimits memory_limits() {
  MemoryLimits limits{HUGE_VAL, double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE))};
  limits.machine = std::min(limits.machine, control_group_limit());
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      limits.process = std::min(limits.process, double(limit.rlim_cur));
  }
  return limits;
}

}  // namespace reprise
