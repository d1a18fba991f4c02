#pragma once

#include <cstddef>
#include <functional>

namespace reprise {

/// The cores that this process may run on.
int allowed_cores();

/// How many threads parallel_for may use from now on: at first 1, and never more than the allowed
/// cores. Call it while no other thread works.
void set_thread_count(int count);
std::size_t thread_count();

/// Calls `work` with each index below `count`, in any order, and with the number of the thread,
/// which is below thread_count(). `work` must not call this again.
void parallel_for(std::size_t count,
                  const std::function<void(std::size_t index, std::size_t thread)>& work);

/// How much longer all calls of parallel_for so far would have taken on one thread.
double seconds_saved_by_threads();

}  // namespace reprise
