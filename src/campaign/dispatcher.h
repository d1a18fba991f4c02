#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "progress.h"
#include "reprise/campaign/scheduler.h"
#include "reprise/farm/team.h"
#include "reprise/store/ledger.h"
#include "resumption.h"

namespace reprise::campaign {

/// Rank 0's side of training: turns the scheduler's choices into tasks, and stores the runs and
/// checkpoints that come back.
class Dispatcher final : public farm::Manager {
 public:
  /// All must outlive this. `progressed` is called once, when the first new work has been stored.
  Dispatcher(const store::Scope& scope, store::Ledger& ledger,
             const store::Checkpoints& checkpoints, int ranks, std::function<void()> progressed);

  /// Of the scope's rows, which are the runs that users count.
  std::size_t missing_rows() const { return missing_rows_; }

  /// The runs that are still to be trained. Some fill no row, and some several.
  std::size_t missing_runs() const { return scheduler_.remaining(); }

  /// The unfinished runs that have a checkpoint.
  std::size_t saved_runs() const;

  bool has_progressed() const { return !progressed_; }

  std::optional<farm::Bytes> next(int rank, int idle) override;
  void take_result(int rank, store::ByteView result) override;
  void take_checkpoint(int rank, store::ByteView checkpoint) override;
  void take_progress(int rank, double done) override;
  void take_back(int rank) override;
  void tick() override;

 private:
  Scheduler make_scheduler(int ranks);
  void set_done(Assignment& task, double done);
  void note_progress();

  const store::Scope& scope_;
  store::Ledger& ledger_;
  const store::Checkpoints& checkpoints_;
  std::function<void()> progressed_;

  std::deque<Assignment> paused_;             // begun by an earlier job, or by a silent rank
  std::vector<std::deque<Assignment>> held_;  // by each rank
  Scheduler scheduler_;

  std::size_t missing_rows_;
  double unfinished_cost_done_ = 0;
  Progress progress_;
  bool warned_of_checkpoint_ = false;
};

/// How many rows of the scope the ledger has.
std::size_t rows_held(const store::Scope& scope, const store::Ledger& ledger);

}  // namespace reprise::campaign
