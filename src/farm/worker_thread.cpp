#include "worker_thread.h"

#include <string_view>
#include <utility>

namespace reprise::farm {

Message failure_message(const std::exception& error) {
  const auto text = std::as_bytes(std::span(std::string_view(error.what())));
  return {0, Message::failure, Bytes(text.begin(), text.end())};
}

WorkerThread::WorkerThread(Work work)
    : thread_([this, work = std::move(work)](const std::stop_token& stop) { run(work, stop); }) {}

void WorkerThread::submit(Bytes task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  submitted_.notify_one();
}

std::optional<Message> WorkerThread::collect(std::chrono::microseconds wait) {
  std::unique_lock lock(mutex_);
  if (wait.count() > 0) done_.wait_for(lock, wait, [&] { return !results_.empty(); });
  if (results_.empty()) return std::nullopt;
  Message result = std::move(results_.front());
  results_.pop_front();
  return result;
}

void WorkerThread::run(const Work& work, const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    submitted_.wait(lock, stop, [&] { return !tasks_.empty(); });
    if (stop.stop_requested()) return;
    const Bytes task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();

    Message result{0, Message::result, {}};
    try {
      result.bytes = work(task, stop);
    } catch (const std::exception& error) {
      result = failure_message(error);
    }
    if (stop.stop_requested()) return;
    lock.lock();
    results_.push_back(std::move(result));
    lock.unlock();
    done_.notify_one();
  }
}

}  // namespace reprise::farm
