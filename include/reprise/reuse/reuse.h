#pragma once

namespace reprise::reuse {

/// Where a run's starting weights come from. Result files store these numbers.
enum class Reuse { scratch = 0, copy = 1, guarded = 2, refit = 3, automatic = 4, evolve = 5 };

/// Whether one run draws on all of a target's sources, and not on one.
constexpr bool takes_many(Reuse way) { return way == Reuse::automatic || way == Reuse::evolve; }

}  // namespace reprise::reuse
