#include "deferred.h"

#include <utility>

namespace reprise::store {

Deferred::Deferred(std::chrono::milliseconds delay, std::function<void()> action)
    : thread_([this, delay, action = std::move(action)](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (wake_.wait(lock, stop, [&] { return requested_; })) {
          if (wake_.wait_for(lock, stop, delay, [&] { return stop.stop_requested(); })) return;
          requested_ = false;
          lock.unlock();
          std::exception_ptr failure;
          try {
            action();
          } catch (...) {
            failure = std::current_exception();
          }
          lock.lock();
          if (failure) failure_ = failure;
        }
      }) {}

void Deferred::request() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  if (!std::exchange(requested_, true)) wake_.notify_one();
}

}  // namespace reprise::store
