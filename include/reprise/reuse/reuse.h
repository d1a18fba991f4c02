#pragma once

namespace reprise::reuse {

/// Where a run's starting weights come from. Result files store these numbers.
enum class Reuse { scratch = 0, copy = 1, guarded = 2, refit = 3, automatic = 4, evolve = 5 };

}  // namespace reprise::reuse
