#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reprise/campaign/worker.h"
#include "reprise/store/table.h"

namespace reprise::campaign {

/// The exit status after a stop: EX_TEMPFAIL.
inline constexpr int stopped_status = 75;

struct Request {
  std::filesystem::path study, output;
  std::vector<std::string> overrides;
  study::Shard shard;
  bool force = false;

  /// Makes it a failure to be stopped before any new run or checkpoint has been stored.
  bool require_progress = false;
};

using WorkerMaker = std::function<farm::Work(study::Study)>;

struct Hooks {
  store::Annotate annotate;

  // For measurements.
  WorkerMaker make_worker = campaign::make_worker;
  std::function<void()> trained = [] {};
};

/// Call this on every rank as early as can be: USR1 kills a process that has not.
void prepare_to_stop(const Request& request);

/// On rank 0: makes the runs that the output lacks, and then the result file. If stopped first,
/// it says how to go on and gives nothing.
std::optional<store::Results> manage(farm::Team& team, const Request& request, const Hooks& hooks);

/// On the other ranks. Returns the exit status that rank 0 sends them.
int serve(farm::Team& team, const WorkerMaker& make = make_worker);

}  // namespace reprise::campaign
