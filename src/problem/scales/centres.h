#pragma once

#include <vector>

#include "reprise/problem/problem.h"

namespace reprise::problem {

/// For each unknown, a level about which its solution is likely to vary: a constant that solves
/// its equation, or the median of what its conditions give. It is 0 where nothing sets a level.
std::vector<double> unknown_centres(const Problem& problem);

}  // namespace reprise::problem
