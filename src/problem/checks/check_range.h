#pragma once

#include "reprise/problem/problem.h"

namespace reprise::problem {

/// Refuses unknowns and terms whose squares float64 cannot hold. Losses and errors are sums of such
/// squares, in the problem's own units.
void check_range(const Problem& problem);

}  // namespace reprise::problem
