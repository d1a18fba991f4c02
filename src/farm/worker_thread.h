#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "communicator.h"

namespace reprise::farm {

/// A rank's working thread.
class WorkerThread {
 public:
  explicit WorkerThread(Work work);

  void submit(Bytes task);

  /// A result or a failure, if there is one by the end of the wait.
  std::optional<Message> collect(std::chrono::microseconds wait);

  void stop() { thread_.request_stop(); }

 private:
  void run(const Work& work, const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::condition_variable done_;
  std::deque<Bytes> tasks_;
  std::deque<Message> results_;
  std::jthread thread_;
};

Message failure_message(const std::exception& error);

}  // namespace reprise::farm
