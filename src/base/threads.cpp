#include "reprise/base/threads.h"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <chrono>

namespace reprise {
namespace {

/// Null for one thread. Never destroyed at exit, when a worker may still be in it.
tbb::task_arena* arena = nullptr;

std::atomic<double> seconds_saved = 0;

template <typename Work>
double seconds_for(const Work& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

}  // namespace

int allowed_cores() { return tbb::info::default_concurrency(); }

void set_thread_count(int count) {
  count = std::min(count, count > 1 ? allowed_cores() : 1);
  delete arena;
  arena = count > 1 ? new tbb::task_arena(count) : nullptr;
}

std::size_t thread_count() { return arena == nullptr ? 1 : arena->max_concurrency(); }

void parallel_for(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&](std::size_t thread) {
    for (std::size_t index = 0; (index = next++) < count;) work(index, thread);
  };
  if (arena == nullptr || count < 2) return take_turns(0);
  const auto timed_turns = [&](std::size_t thread) {
    seconds_saved += seconds_for([&] { take_turns(thread); });
  };
  seconds_saved -= seconds_for([&] {
    arena->execute([&] {
      tbb::parallel_for(std::size_t{0}, std::min(count, thread_count()), timed_turns,
                        tbb::simple_partitioner());
    });
  });
}

double seconds_saved_by_threads() { return seconds_saved; }

}  // namespace reprise
