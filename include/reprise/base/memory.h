#pragma once

#include <malloc.h>

namespace reprise {

/// For a program to call first. Large buffers come and go all the time, and the kernel must clear
/// each one anew that has been given back to it.
inline void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

}  // namespace reprise
