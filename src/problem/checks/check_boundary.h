#pragma once

#include <optional>

#include "reprise/problem/checks.h"
#include "reprise/problem/well_posed.h"

namespace reprise::problem {

/// A point of the boundary of space at which no condition holds, and at which the equations neither
/// end in time nor degenerate: "x = 1, y = 0.5".
std::optional<std::string> point_without_condition(const Problem& problem);

/// On a shape: such a point, if the equations are of second order or more across the boundary
/// there.
std::optional<IllPosedness> find_missing_condition(const Problem& problem);

/// On a shape: warns of a part of the boundary with no condition, or with an unusual number.
Warnings check_boundary(const Problem& problem);

}  // namespace reprise::problem
