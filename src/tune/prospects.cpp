#include "tune/prospects.h"

#include <algorithm>

namespace reprise::tune {
namespace {

// These constants are empirical.

/// A pilot overfits if its error has risen by the first factor, while its residual between the
/// training points is the second times that at them.
constexpr double overfit_rise = 1.5, hopeless_overfit = 100;

/// It stagnates if its error and its residual both stand above that part of what they were after so
/// many times fewer epochs.
constexpr double stagnant_part = 0.8;
constexpr int stagnant_span = 4;

/// It is stuck if it misses the error by the first factor, after the second times the epochs in
/// which another seed reached it. Such seeds have mostly settled on a false solution.
constexpr double stuck_miss = 10;
constexpr int stuck_delay = 3;

bool overfits(Pilots& pilots, const Pilot& pilot, const Measurement& last) {
  const auto is_better = [&](const auto& earlier) {
    return overfit_rise * earlier.second.error < last.error;
  };
  return last.run.errors.residual > hopeless_overfit * last.run.errors.training_residual &&
         std::ranges::any_of(pilots.history(pilot), is_better);
}

bool stagnates(Pilots& pilots, const Pilot& pilot, const Measurement& last) {
  const Measurement* early = pilots.latest(pilot, last.epochs / stagnant_span);
  return early != nullptr && last.error >= stagnant_part * early->error &&
         !(last.run.errors.residual < stagnant_part * early->run.errors.residual);
}

bool is_stuck(Pilots& pilots, const Pilot& pilot, const Measurement& last, double error) {
  if (last.error <= stuck_miss * error) return false;
  for (Pilot other = pilot; other.repeat-- > 0;) {
    const Measurement* early = pilots.latest(other, last.epochs / stuck_delay);
    if (early != nullptr && early->error <= error) return true;
  }
  return false;
}

}  // namespace

bool is_futile(Pilots& pilots, const Pilot& pilot, double goal, double error) {
  const Measurement* last = pilots.latest(pilot);
  return last != nullptr && last->error > goal &&
         (overfits(pilots, pilot, *last) || stagnates(pilots, pilot, *last) ||
          is_stuck(pilots, pilot, *last, error));
}

}  // namespace reprise::tune
