#pragma once

#include "tune/pilots.h"

namespace reprise::tune {

/// Whether a pilot that was last above its goal is unlikely to reach it with more epochs: it fits
/// only its training points, has stopped gaining, or lags far behind a seed that reached the error.
bool is_futile(Pilots& pilots, const Pilot& pilot, double goal, double error);

}  // namespace reprise::tune
