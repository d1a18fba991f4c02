#pragma once

#include <algorithm>
#include <span>

namespace reprise::solve {

/// The first of some rising times that a march from `time` toward `end` meets, or else `end`.
inline double next_stop(std::span<const double> stops, double time, double end) {
  if (end > time) {
    const auto after = std::ranges::upper_bound(stops, time);
    return after == stops.end() ? end : *after;
  }
  const auto from = std::ranges::lower_bound(stops, time);
  return from == stops.begin() ? end : from[-1];
}

}  // namespace reprise::solve
