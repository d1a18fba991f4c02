#pragma once

#include <vector>

#include "reference/piecewise.h"
#include "reprise/problem/problem.h"

namespace reprise::reference {

/// Rising breaks along each axis, ends included. They lie where the argument of an abs or a sign
/// changes sign, and around narrow features of the coefficients, sources and guess, which two
/// coarse meshes could otherwise both miss and so agree on a wrong solution.
Axes feature_breaks(const problem::Problem& problem);

}  // namespace reprise::reference
