#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace reprise::store {

/// Runs a slow action on a thread of its own, at most so long after each request.
class Deferred {
 public:
  Deferred(std::chrono::milliseconds delay, std::function<void()> action);

  /// Throws what an earlier run of the action threw.
  void request();

 private:
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool requested_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace reprise::store
