#pragma once

#include <atomic>
#include <cstddef>
#include <ctime>
#include <functional>
#include <span>
#include <stop_token>
#include <vector>

namespace reprise::farm {

using Bytes = std::vector<std::byte>;

/// How a task tells its rank how far it is. The rank keeps a recent checkpoint of it in memory, so
/// that a stop need not wait for a long step to end.
class TaskMonitor {
 public:
  using Keep = std::function<void(Bytes checkpoint)>;

  TaskMonitor(std::stop_token stop, std::atomic<double>& done, Keep keep);

  const std::stop_token& stop() const { return stop_; }

  /// To be called between all steps, with the fraction that is done. It calls `save` for a
  /// checkpoint now and then, and at a stop, but never in a short task.
  template <typename Save>
  void update(double done, const Save& save) {
    done_.store(done, std::memory_order_relaxed);
    if (now() >= (stop_.stop_requested() ? first_checkpoint_ : next_checkpoint_))
      take_checkpoint(save);
  }

 private:
  /// In seconds, by a clock that costs a few nanoseconds to read.
  static double now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
  }

  void take_checkpoint(const std::function<Bytes()>& save);

  std::stop_token stop_;
  std::atomic<double>& done_;
  Keep keep_;
  double first_checkpoint_, next_checkpoint_;
};

/// Turns a task into its result, on a thread of its own. Once stopped, it may return anything.
/// It must own all that it uses: it can outlive Team::manage.
using Work = std::function<Bytes(std::span<const std::byte> task, TaskMonitor& monitor)>;

}  // namespace reprise::farm
