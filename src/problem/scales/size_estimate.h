#pragma once

#include <span>
#include <vector>

#include "reprise/problem/scales.h"

namespace reprise::problem {

/// The points at which a formula is read to find its size.
inline constexpr int size_samples = 64;

/// Those for a condition. On a box its formula is free of the variables that it holds.
Points size_points(const Problem& problem, const Condition& condition);

/// The unknown that each equation governs: of those still free, the most differentiated.
std::vector<int> equation_owners(const Problem& problem);

/// How far each unknown is driven from its centre; 0 if nothing drives it.
std::vector<double> estimate_sizes(const Problem& problem, std::span<const double> centres);

/// The scales of the unknowns, the equations and the conditions.
Scales scales_about(const Problem& problem, std::vector<double> centres);

}  // namespace reprise::problem
