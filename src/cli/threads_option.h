#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <string>

#include "reprise/base/spelling.h"
#include "reprise/base/threads.h"

namespace reprise::cli {

inline void add_threads_option(CLI::App& command, int& threads, const std::string& help) {
  constexpr int most_threads = 4096;
  command.add_option("--threads", threads, help)
      ->check(CLI::Range(1, most_threads).description(""))
      ->type_name("N");
}

/// With 0, as many as there are cores for this process.
inline void use_threads(int threads, bool speaks = true) {
  set_thread_count(threads > 0 ? threads : allowed_cores());
  if (speaks && threads > static_cast<int>(thread_count())) {
    fmt::print(stderr,
               "note: this process may use only {}, so --threads {} is lowered to that. A launcher "
               "gives a rank more with `mpirun --map-by slot:PE=N` or `srun --cpus-per-task=N`.\n",
               counted(allowed_cores(), "core"), threads);
  }
}

}  // namespace reprise::cli
