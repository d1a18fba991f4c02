#include "worker_thread.h"

#include <utility>

namespace reprise::farm {
namespace {

/// How long a stop waits for the step in progress. mpirun sends KILL a second after TERM.
constexpr std::chrono::milliseconds longest_step(300);

}  // namespace

WorkerThread::WorkerThread(Work work, Seconds checkpoint_interval)
    : checkpoint_interval_(checkpoint_interval),
      thread_([this, work = std::move(work)](const std::stop_token& stop) { run(work, stop); }) {}

void WorkerThread::submit(Bytes task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  submitted_.notify_one();
}

std::optional<Message> WorkerThread::collect(std::chrono::microseconds wait) {
  std::unique_lock lock(mutex_);
  if (wait.count() > 0) changed_.wait_for(lock, wait, [&] { return !messages_.empty(); });
  if (messages_.empty()) {
    if (!working_ || stopped_ || Clock::now() < last_heartbeat_ + heartbeat_interval)
      return std::nullopt;
    const double done = done_.load(std::memory_order_relaxed);
    const auto bytes = std::as_bytes(std::span(&done, 1));
    messages_.push_back({0, Message::heartbeat, Bytes(bytes.begin(), bytes.end())});
    last_heartbeat_ = Clock::now();
  }
  Message message = std::move(messages_.front());
  messages_.pop_front();
  return message;
}

void WorkerThread::stop() {
  thread_.request_stop();
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, longest_step, [&] { return !working_; });
  if (!std::exchange(stopped_, true) && unsent_checkpoint_)
    messages_.push_back({0, Message::checkpoint, std::move(*unsent_checkpoint_)});
}

void WorkerThread::keep(Bytes checkpoint) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return;
  if (Clock::now() - last_checkpoint_ < checkpoint_interval_) {
    unsent_checkpoint_ = std::move(checkpoint);
    return;
  }
  unsent_checkpoint_.reset();
  last_checkpoint_ = Clock::now();
  messages_.push_back({0, Message::checkpoint, std::move(checkpoint)});
  changed_.notify_one();
}

void WorkerThread::run(const Work& work, const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    submitted_.wait(lock, stop, [&] { return !tasks_.empty(); });
    if (stop.stop_requested()) return;
    const Bytes task = std::move(tasks_.front());
    tasks_.pop_front();
    working_ = true;
    done_ = 0;
    last_heartbeat_ = last_checkpoint_ = Clock::now();
    lock.unlock();

    Message result{0, Message::result};
    try {
      TaskMonitor monitor(stop, done_, [this](Bytes checkpoint) { keep(std::move(checkpoint)); });
      result.bytes = work(task, monitor);
    } catch (const std::exception& error) {
      result = Message::with_text(Message::failure, error.what());
    }
    lock.lock();
    working_ = false;
    if (!stop.stop_requested()) {
      unsent_checkpoint_.reset();
      messages_.push_back(std::move(result));
    }
    lock.unlock();
    changed_.notify_one();
  }
}

}  // namespace reprise::farm
