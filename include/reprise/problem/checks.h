#pragma once

#include <string>
#include <vector>

#include "reprise/problem/problem.h"

/// Checks of a problem's mathematics. Each throws InputError for what is certainly wrong, and
/// returns warnings, with their places, for what is in doubt. Whether a trial solution exists is
/// for `solution_form` to say, and whether a linear problem is singular for the reference module.
namespace reprise::problem {

using Warnings = std::vector<std::string>;

/// The numbers of equations and of conditions, against the unknowns and their orders.
Warnings check_counts(const Problem& problem);

/// Whether the equations' coefficients are finite at the points of the problem's training grid.
bool is_finite_on_grid(const Problem& problem);

/// Refuses a coefficient, a condition or a guess that is not finite where it is trained.
void check_finite(const Problem& problem);

/// Refuses an `exact` that misses an equation or a condition.
Warnings check_exact(const Problem& problem);

/// Warns of corners where conditions disagree with one another, or with an equation.
Warnings check_corners(const Problem& problem);

/// All of the above, in that order.
Warnings check(const Problem& problem);

}  // namespace reprise::problem
