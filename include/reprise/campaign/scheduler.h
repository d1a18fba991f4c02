#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <set>
#include <vector>

#include "reprise/store/scope.h"

namespace reprise::campaign {

/// Decides which runs a rank makes next. Runs that others wait for go first, and a rank keeps to
/// its own problems while it can, since each new one costs it a reference solution.
class Scheduler {
 public:
  /// Schedules what the scope needs and `has` denies. The scope must outlive this.
  /// Runs that are `begun` and ready are left for the caller to hand out.
  Scheduler(const store::Scope& scope, const std::function<bool(std::uint32_t)>& has, int ranks,
            const std::set<std::uint32_t>& begun = {});

  std::size_t remaining() const { return remaining_; }
  double remaining_cost() const { return remaining_cost_; }

  /// Whether a run is missing, and its sources are finished.
  bool is_ready(std::uint32_t run) const { return waits_[run] == 1; }

  /// Of a task, as `remaining_cost` counts it.
  double cost_of(std::span<const std::uint32_t> runs) const;

  /// Rising runs of one model and length, whose sources are finished. See farm::Manager::next.
  std::vector<std::uint32_t> next(int rank, int idle);

  /// Of a task, with the time that it took, or 0 if that is unknown.
  void finish(std::span<const std::uint32_t> runs, double seconds);

 private:
  /// The runs that may share a task.
  struct Queue {
    std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> ready;
    int problem = 0;
    bool has_dependants = false;
    std::size_t lanes = 1;
    std::size_t most = 1;  // in a task, for the size of its messages
    double cost = 0;       // of a run, roughly
    double seconds = 0;    // the same, as last measured
  };
  struct Problem {
    int owner = 0;  // a rank, or the number of ranks for none
    std::vector<int> queues;
  };

  /// Queues with ready runs: first those that other runs wait for.
  using ReadyQueues = std::set<std::pair<bool, int>>;

  void find_missing(const std::function<bool(std::uint32_t)>& has);
  void make_queues();
  void release(std::uint32_t run);
  void claim(int problem, int rank);
  int choose(int rank);
  std::size_t task_size(const Queue& queue, int idle) const;

  const store::Scope& scope_;
  const study::Plan& plan_;
  int ranks_;

  std::vector<std::uint32_t> waits_;  // for each run: 0, or 1 more than its unfinished sources
  std::vector<bool> needed_;          // for each kind: whether any of its runs is missing
  std::vector<std::vector<int>> dependants_;
  std::vector<int> queue_of_;
  std::vector<Queue> queues_;
  std::vector<Problem> problems_;
  std::vector<ReadyQueues> ready_queues_;  // by owner
  std::vector<int> stolen_from_;  // the queue of another owner that each rank last took from
  std::size_t remaining_ = 0, ready_ = 0;
  double remaining_cost_ = 0;
};

}  // namespace reprise::campaign
