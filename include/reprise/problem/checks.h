#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reprise/problem/problem.h"

/// Checks of a problem's mathematics. Each throws InputError for what is certainly wrong, and
/// returns warnings, with their places, for what is in doubt. Whether a trial solution exists is
/// for `solution_form` to say, and whether a linear problem is singular for the reference module.
namespace reprise::problem {

using Warnings = std::vector<std::string>;

/// Conditions that meet agree if they differ by under this part of their data's range, as where a
/// Gaussian's tail meets 0, or pi is written with eight digits.
inline constexpr double corner_tolerance = 1e-7;

/// Refuses an unknown that is in no equation.
void check_unknowns_occur(const Problem& problem);

/// The numbers of equations and of conditions, against the unknowns and their orders.
Warnings check_counts(const Problem& problem);

/// Whether the equations' coefficients are finite at the points of the problem's training grid.
bool is_finite_on_grid(const Problem& problem);

/// What is amiss, to follow the problem's name, and a sentence on what to do.
struct Finding {
  std::string cause, remedy;
};

/// What is not finite on the training grid, if `midpoints` would avoid all such places.
std::optional<std::string> singular_edge(const Problem& problem);

/// Whether the solution has more waves than the training grid can follow. The cause follows "has".
std::optional<Finding> too_few_points(const Problem& problem);

/// Whether a step or a pulse of the data, or a layer of a material, falls between the training
/// points.
std::optional<Finding> unsampled_feature(const Problem& problem);

/// Refuses a coefficient, a condition or a guess that is not finite where it is trained.
void check_finite(const Problem& problem);

/// Refuses a min or a max whose value is lost in the rounding of its other argument, where the
/// unknowns have their expected sizes.
void check_extrema(const Problem& problem);

/// What every command checks first: the counts, what is differentiated, and that all is finite.
Warnings check_formulas(const Problem& problem);

/// Refuses an `exact` that misses an equation or a condition.
Warnings check_exact(const Problem& problem);

/// Warns of corners of a box where conditions disagree with one another, or with an equation.
Warnings check_corners(const Problem& problem);

/// All the checks above, and those of kinks.h and well_posed.h. An ill-posed problem is only warned
/// of if it has `exact`, against which errors are still true, or if it merely lacks a condition.
Warnings check(const Problem& problem);

}  // namespace reprise::problem
