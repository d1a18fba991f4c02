#include "optim/wolfe.h"

#include <algorithm>
#include <cmath>

namespace reprise::optim {
namespace {

/// Where the cubic through two points has its minimum, as a part of the way from one to the other.
/// Not finite if it has none.
double cubic_minimum(const LinePoint& from, const LinePoint& to) {
  const double span = to.length - from.length, first = from.slope * span, last = to.slope * span;
  const double mixed = first + last - 3 * (to.loss - from.loss);
  const double root = std::sqrt(mixed * mixed - first * last);
  return 1 - (last + root - mixed) / (last - first + 2 * root);
}

double length_between(const LinePoint& low, const LinePoint& high) {
  constexpr double margin = 0.1;  // so that each trial shrinks the bracket
  const double part = cubic_minimum(low, high);
  return std::lerp(low.length, high.length,
                   std::isfinite(part) ? std::clamp(part, margin, 1 - margin) : margin);
}

double length_beyond(const LinePoint& before, const LinePoint& last) {
  constexpr double least = 2, most = 10;
  const double part = cubic_minimum(before, last);
  return std::lerp(before.length, last.length, part > 1 ? std::clamp(part, least, most) : most);
}

}  // namespace

std::optional<LinePoint> wolfe_search(const LinePoint& start, double first_length,
                                      const std::function<LinePoint(double)>& evaluate) {
  constexpr int most_trials = 25;
  constexpr double enough_decrease = 1e-4, enough_flattening = 0.9;
  if (!(start.slope < 0)) return std::nullopt;
  LinePoint low = start;
  std::optional<LinePoint> high;  // once a minimum lies between the two
  double length = first_length;
  for (int trial = 0; trial < most_trials; ++trial) {
    const LinePoint point = evaluate(length), before = low;
    if (point.loss < low.loss && std::isfinite(point.slope) &&
        point.loss <= start.loss + enough_decrease * length * start.slope) {
      if (std::abs(point.slope) <= -enough_flattening * start.slope) return point;
      if (point.slope * (length - low.length) > 0) high = low;
      low = point;
    } else {
      high = point;
    }
    length = high ? length_between(low, *high) : length_beyond(before, low);
  }
  return low.length > 0 ? std::optional(evaluate(low.length)) : std::nullopt;
}

}  // namespace reprise::optim
