#include "reprise/campaign/campaign.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "progress.h"
#include "reprise/base/spelling.h"
#include "reprise/campaign/scheduler.h"
#include "reprise/campaign/task.h"
#include "reprise/farm/signals.h"

namespace reprise::campaign {
namespace {

constexpr const char* no_progress =
    "stopped before any new run had finished\n"
    "  Allow more time, or make the runs shorter: starting again would do no better.";

struct NoProgress : std::runtime_error {
  using runtime_error::runtime_error;
};

std::string how_to_resume(const Request& request) {
  return request.force ? "To go on, repeat the command without --force."
                       : "To go on, repeat the command.";
}

/// What to say if a stop cannot wait for the step at hand.
void set_stop_message(const Request& request, bool has_progressed) {
  if (request.require_progress && !has_progressed) {
    farm::set_exit_message(fmt::format("error: {}\n", no_progress), EXIT_FAILURE);
  } else {
    farm::set_exit_message(fmt::format("Stopped. {}\n", how_to_resume(request)), stopped_status);
  }
}

class Manager final : public farm::Manager {
 public:
  Manager(const Request& request, const store::Scope& scope, store::Ledger& ledger,
          Scheduler& scheduler)
      : request_(request),
        catalog_(*scope.catalog),
        ledger_(ledger),
        scheduler_(scheduler),
        progress_(scheduler.remaining(), scheduler.remaining_cost()) {}

  std::optional<farm::Bytes> next(int rank, int idle) override {
    const std::vector<std::uint32_t> runs = scheduler_.next(rank, idle);
    if (runs.empty()) return std::nullopt;
    return pack_task(catalog_, ledger_, runs);
  }

  void take(store::ByteView result) override {
    const store::Batch batch(result);
    ledger_.add(batch);
    std::vector<std::uint32_t> runs;
    for (const store::Record& record : batch.records) {
      runs.push_back(catalog_.run_of(record.head.identity, record.head.seed).value());
    }
    scheduler_.finish(runs, batch.head.seconds);
    if (!std::exchange(has_progressed_, true)) set_stop_message(request_, true);
  }

  void tick() override { progress_.update(scheduler_.remaining(), scheduler_.remaining_cost()); }

 private:
  const Request& request_;
  const store::Catalog& catalog_;
  store::Ledger& ledger_;
  Scheduler& scheduler_;
  Progress progress_;
  bool has_progressed_ = false;
};

std::size_t rows_held(const store::Scope& scope, const store::Ledger& ledger) {
  const study::Plan& plan = scope.catalog->plan;
  return std::ranges::count_if(scope.runs, [&](std::uint32_t run) {
    return ledger.has(plan.trained_run(run / plan.seeds, run % plan.seeds));
  });
}

std::string runs_held_text(const store::Scope& scope, const store::Ledger& ledger) {
  return fmt::format("{} of {}", grouped(double(rows_held(scope, ledger))),
                     counted(double(scope.runs.size()), "run"));
}

/// False if stopped.
bool train_missing(farm::Team& team, const Request& request, const store::Scope& scope,
                   store::Ledger& ledger, const WorkerMaker& make) {
  Scheduler scheduler(
      scope, [&](std::uint32_t run) { return ledger.has(run); }, team.size());
  const std::size_t missing = scheduler.remaining();
  if (rows_held(scope, ledger) > 0)
    fmt::print(stderr, "{} has {} already.\n", request.output.string(),
               runs_held_text(scope, ledger));
  if (missing == 0) return true;
  fmt::print(stderr, "Training {} on {}.\n", counted(double(missing), "run"),
             counted(team.size(), "rank"));
  if (Manager manager(request, scope, ledger, scheduler);
      team.manage(manager, make(scope.catalog->study))) {
    if (scheduler.remaining() > 0) throw std::logic_error("some runs wait for one another");
    return true;
  }
  ledger.sync();
  if (request.require_progress && scheduler.remaining() == missing) throw NoProgress(no_progress);
  farm::set_exit_message("", stopped_status);
  fmt::print(stderr, "Stopped with {} finished. {}\n", runs_held_text(scope, ledger),
             how_to_resume(request));
  return false;
}

}  // namespace

void prepare_to_stop(const Request& request) {
  // Rank 0 must print its message, and set the job's status, before any other rank gives up.
  const bool is_rank_0 = farm::launched_rank().value_or(0) == 0;
  // Until the journal is started afresh, --force has done nothing and must be repeated.
  Request so_far = request;
  so_far.force = false;
  if (is_rank_0) set_stop_message(so_far, false);
  farm::catch_stop_signals(is_rank_0 ? 2 : 10);
}

std::optional<store::Results> manage(farm::Team& team, const Request& request, const Hooks& hooks) {
  const auto catalog = std::make_shared<const store::Catalog>(
      study::load(study::read_source(request.study, request.overrides)));
  store::Bytes setup;
  store::pack_source(setup, catalog->study.source);
  team.broadcast_setup(setup);
  const std::vector<std::string> warnings = study::validate(catalog->study);
  const store::Scope scope = store::scope_of(catalog, request.shard);
  store::Ledger ledger(request.output, {&request.study, 1}, scope, request.force);
  set_stop_message(request, false);

  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
  if (ledger.up_to_date()) {
    fmt::print(stderr, "{} is up to date.\n", request.output.string());
    return ledger.finish(hooks.annotate);
  }
  if (ledger.damaged_bytes() > 0) {
    fmt::print(stderr,
               "warning: {} of the journal are damaged; any runs in them will be trained again\n",
               counted(double(ledger.damaged_bytes()), "byte"));
  }
  try {
    if (!train_missing(team, request, scope, ledger, hooks.make_worker)) return std::nullopt;
    hooks.trained();
    store::Results results = ledger.finish(hooks.annotate);
    farm::set_exit_message("", EXIT_SUCCESS);
    fmt::print(stderr, "Wrote {} to {}.\n", counted(double(scope.runs.size()), "run"),
               request.output.string());
    return results;
  } catch (const NoProgress&) {
    throw;
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}\n  The journal keeps {}. {}", error.what(),
                                         runs_held_text(scope, ledger), how_to_resume(request)));
  }
}

int serve(farm::Team& team, const WorkerMaker& make) {
  return team.serve([&](store::ByteView setup) {
    store::Unpacker from(setup);
    return make(study::load(store::unpack_source(from)));
  });
}

}  // namespace reprise::campaign
