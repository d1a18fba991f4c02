#include "dispatcher.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "reprise/base/fingerprint.h"
#include "reprise/campaign/task.h"

namespace reprise::campaign {

std::size_t rows_held(const store::Scope& scope, const store::Ledger& ledger) {
  const study::Plan& plan = scope.catalog->plan;
  return std::ranges::count_if(scope.runs, [&](std::uint32_t run) {
    return ledger.has(plan.trained_run(run / plan.seeds, run % plan.seeds));
  });
}

Dispatcher::Dispatcher(const store::Scope& scope, store::Ledger& ledger,
                       const store::Checkpoints& checkpoints, int ranks,
                       std::function<void()> progressed)
    : scope_(scope),
      ledger_(ledger),
      checkpoints_(checkpoints),
      progressed_(std::move(progressed)),
      held_(ranks),
      scheduler_(make_scheduler(ranks)),
      missing_rows_(scope.runs.size() - rows_held(scope, ledger)),
      progress_(missing_rows_, scheduler_.remaining_cost()) {
  for (Assignment& task : paused_) {
    std::erase_if(task.runs, [&](std::uint32_t run) { return !scheduler_.is_ready(run); });
    if (!task.runs.empty()) unfinished_cost_done_ += task.done * scheduler_.cost_of(task.runs);
  }
  std::erase_if(paused_, [](const Assignment& task) { return task.runs.empty(); });
}

Scheduler Dispatcher::make_scheduler(int ranks) {
  const auto has = [&](std::uint32_t run) { return ledger_.has(run); };
  std::set<std::uint32_t> begun;
  for (Assignment& task : resumable_tasks(checkpoints_, *scope_.catalog, has)) {
    begun.insert(task.runs.begin(), task.runs.end());
    paused_.push_back(std::move(task));
  }
  return {scope_, has, ranks, begun};
}

std::size_t Dispatcher::saved_runs() const {
  std::size_t count = 0;
  const auto add = [&](const std::deque<Assignment>& tasks) {
    for (const Assignment& task : tasks) count += task.checkpoint ? task.runs.size() : 0;
  };
  add(paused_);
  std::ranges::for_each(held_, add);
  return count;
}

std::optional<farm::Bytes> Dispatcher::next(int rank, int idle) {
  Assignment task;
  if (paused_.empty()) {
    task.runs = scheduler_.next(rank, idle);
  } else if (idle > 0) {
    task = std::move(paused_.front());
    paused_.pop_front();
  }
  if (task.runs.empty()) return std::nullopt;
  const auto checkpoint = task.checkpoint ? checkpoints_.read(*task.checkpoint) : std::nullopt;
  if (!checkpoint) task.saved = 0;
  return pack_task(*scope_.catalog, ledger_, held_[rank].emplace_back(std::move(task)).runs,
                   checkpoint ? *checkpoint : store::ByteView());
}

void Dispatcher::take_result(int rank, store::ByteView result) {
  const store::Batch batch(result);
  ledger_.add(batch);
  Assignment& task = held_[rank].front();
  set_done(task, 0);
  // The time of a resumed task is only part of its runs' time.
  scheduler_.finish(task.runs, task.resumed ? 0 : batch.head.seconds);
  for (const std::uint32_t run : task.runs) missing_rows_ -= scope_.rows_filled(run);
  if (task.checkpoint) {
    ledger_.sync();
    checkpoints_.remove(*task.checkpoint);
  }
  held_[rank].pop_front();
  note_progress();
}

void Dispatcher::take_checkpoint(int rank, store::ByteView checkpoint) {
  Assignment& task = held_[rank].front();
  store::Unpacker from(checkpoint);
  Fingerprint runs;
  double saved = 0;
  for (const store::CheckpointHead::Run& run : store::CheckpointHead::unpack(from).runs) {
    runs.add(run.identity).add(run.seed);
    saved += run.done;
  }
  saved /= double(task.runs.size());
  if (saved <= task.saved) return;
  const store::Checkpoints::Key key = task.checkpoint.value_or(runs.value());
  try {
    checkpoints_.write(key, checkpoint);
  } catch (const std::system_error& error) {
    // The runs may well finish without it.
    if (!std::exchange(warned_of_checkpoint_, true))
      fmt::print(stderr, "warning: a checkpoint was not saved ({})\n", error.what());
    return;
  }
  task.checkpoint = key;
  task.saved = saved;
  note_progress();
}

void Dispatcher::take_progress(int rank, double done) {
  Assignment& task = held_[rank].front();
  set_done(task, std::max(done, task.done));
}

void Dispatcher::take_back(int rank) {
  for (Assignment& task : std::exchange(held_[rank], {})) {
    set_done(task, task.saved);
    task.resumed = task.checkpoint.has_value();
    paused_.push_back(std::move(task));
  }
}

void Dispatcher::tick() {
  progress_.update(missing_rows_, scheduler_.remaining_cost() - unfinished_cost_done_);
}

void Dispatcher::set_done(Assignment& task, double done) {
  unfinished_cost_done_ += (done - std::exchange(task.done, done)) * scheduler_.cost_of(task.runs);
}

void Dispatcher::note_progress() {
  if (progressed_) std::exchange(progressed_, nullptr)();
}

}  // namespace reprise::campaign
