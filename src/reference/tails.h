#pragma once

#include <vector>

#include "reference/estimate.h"

namespace reprise::reference {

/// What the last terms of a solution's series say of one element, for its worst unknown.
struct Tail {
  double size = 0;       // relative to the solution's RMS
  double decay = 0;      // the factor from one term to the next
  double asymmetry = 1;  // their sum at the high end over that at the low
};

/// The tails of one function along an axis, relative to a scale.
std::vector<Tail> tails(const Piecewise& function, int axis, double scale);

/// The RMS of the tails along all axes but time, which is about the error that the mesh causes.
double tail_rms(const Piecewise& function, int time);

/// The largest of those, relative to its unknown.
double relative_tail(const Solution& solution, int time);

}  // namespace reprise::reference
