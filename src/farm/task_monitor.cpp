#include "reprise/farm/task_monitor.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace reprise::farm {
namespace {

/// A task shorter than this takes no checkpoint.
constexpr double shortest_interval = 0.25;

/// Between two checkpoints, a task works for so many times as long as one takes.
constexpr double work_per_checkpoint = 200;

}  // namespace

TaskMonitor::TaskMonitor(std::stop_token stop, std::atomic<double>& done, Keep keep)
    : stop_(std::move(stop)),
      done_(done),
      keep_(std::move(keep)),
      first_checkpoint_(now() + shortest_interval),
      next_checkpoint_(first_checkpoint_) {}

void TaskMonitor::take_checkpoint(const std::function<Bytes()>& save) {
  const auto began = std::chrono::steady_clock::now();
  keep_(save());
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began;
  next_checkpoint_ = now() + std::max(shortest_interval, work_per_checkpoint * spent.count());
}

}  // namespace reprise::farm
