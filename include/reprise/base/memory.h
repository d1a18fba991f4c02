#pragma once

#include <malloc.h>

namespace reprise {

/// For a program to call first. Large buffers come and go all the time, and the kernel must clear
/// each one anew that has been given back to it.
inline void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

/// Gives the kernel what has been freed, for memory that another thread could not use again.
inline void release_freed_memory() { malloc_trim(0); }

/// What the process has allocated and not freed.
double heap_bytes();

/// In bytes; infinite where there is none.
struct MemoryLimits {
  double process;  // as `ulimit` sets
  double machine;  // for all processes of this job together
};
MemoryLimits memory_limits();

}  // namespace reprise
