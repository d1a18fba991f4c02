#pragma once

#include <cmath>
#include <vector>

#include "reference/discretisation.h"
#include "reference/tails.h"

namespace reprise::reference {

/// The coarsest mesh on some breaks.
Mesh first_mesh(const Structure& structure, const Axes& breaks);

/// Along all axes but time, gives more nodes to each element whose tail is above the tolerance
/// and falls fast, and splits those where it falls slowly. If `everywhere`, the rest get more too.
void refine(Mesh& mesh, int time, const Solution& solution, double tolerance, bool everywhere);

/// Halves the elements of one partition that are narrower than a part of its length.
void halve(Partition& partition, double below = HUGE_VAL);

/// Halves every element along all axes but time.
void halve(Mesh& mesh, int time);

}  // namespace reprise::reference
