#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "communicator.h"

namespace reprise::farm {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// How often a rank that has a task sends a message, at least.
inline constexpr std::chrono::milliseconds heartbeat_interval(500);

/// A rank's working thread.
class WorkerThread {
 public:
  WorkerThread(Work work, Seconds checkpoint_interval);

  void submit(Bytes task);

  /// A result, failure, checkpoint or heartbeat, if there is one by the end of the wait.
  std::optional<Message> collect(std::chrono::microseconds wait);

  /// Ends the work. The last message to collect is then the newest checkpoint, if there is one.
  void stop();

 private:
  void run(const Work& work, const std::stop_token& stop);
  void keep(Bytes checkpoint);

  const Seconds checkpoint_interval_;
  std::atomic<double> done_ = 0;  // of the task in progress

  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::condition_variable changed_;
  std::deque<Bytes> tasks_;
  std::deque<Message> messages_;
  bool working_ = false, stopped_ = false;
  std::optional<Bytes> unsent_checkpoint_;
  Clock::time_point last_heartbeat_, last_checkpoint_;

  std::jthread thread_;
};

}  // namespace reprise::farm
