#pragma once

#include <vector>

#include "solve/shapes/outline.h"

namespace reprise::solve {

/// In two variables of space: the points at which walls end, and at which the data of a condition
/// jump or have a kink. Each gives a singularity for every side that reaches it.
std::vector<Singularity> find_corners(const Outline& outline, std::vector<problem::Piece> walls);

}  // namespace reprise::solve
