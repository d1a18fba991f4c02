#pragma once

#include <optional>

#include "reprise/problem/problem.h"

namespace reprise::problem {

/// The value at which the conditions hold a variable, if they hold it at just one.
std::optional<double> start_along(const Problem& problem, int axis);

/// A variable that acts as time, whatever its name: all its conditions lie at `start`.
struct TimeAxis {
  int axis;
  double start;
};

/// The last such variable, if there is one.
std::optional<TimeAxis> time_axis(const Problem& problem);

}  // namespace reprise::problem
