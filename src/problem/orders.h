#pragma once

#include <vector>

#include "reprise/problem/problem.h"

namespace reprise::problem {

/// Each unknown's highest derivative along an axis in the equations; -1 if they lack it.
std::vector<int> orders_along(const Problem& problem, int axis);

/// The highest of those, and 0 if there is none.
int highest_order(const Problem& problem, int axis);

/// Whether the equations degenerate on a face in such a way that a bounded solution needs no
/// condition there, as on the axis r = 0 of polar coordinates.
bool is_singular_face(const Problem& problem, int axis, double end);

}  // namespace reprise::problem
