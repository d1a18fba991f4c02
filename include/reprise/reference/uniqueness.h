#pragma once

#include "reprise/problem/problem.h"

namespace reprise::reference {

/// Throws InputError if the problem certainly has either no solution or many: adding a constant to
/// an unknown changes nothing, or it is linear and a smooth function other than 0 meets it without
/// its sources, to rounding. Passes whatever it is unsure of, and is cheap beside a training.
void check_uniqueness(const problem::Problem& problem);

}  // namespace reprise::reference
