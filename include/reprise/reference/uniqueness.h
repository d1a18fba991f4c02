#pragma once

#include "reprise/problem/problem.h"

namespace reprise::reference {

/// Throws InputError if the problem is linear and certainly has either no solution or many: a
/// smooth function other than 0 meets its equations and conditions without their sources, to
/// rounding. Passes whatever it is unsure of. Takes about a millisecond.
void check_uniqueness(const problem::Problem& problem);

}  // namespace reprise::reference
