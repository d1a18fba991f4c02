#pragma once

#include <span>
#include <vector>

#include "reprise/problem/points.h"
#include "reprise/problem/problem.h"

namespace reprise::problem {

/// `count` rising coordinates. Only `midpoints`, the centres of equal cells, leaves out the ends.
std::vector<double> coordinates(const Axis& axis, int count, GridKind kind);

/// `count` points along every axis.
Points even_grid(const Problem& problem, int count, GridKind kind = GridKind::uniform);

/// Where the equations are trained.
Points training_grid(const Problem& problem);

/// The centres of the training grid's cells.
Points cell_centres(const Problem& problem);

/// Where final errors are taken: 1001, 101, 31 or 15 points an axis for 1 to 4 variables.
Points dense_grid(const Problem& problem);

/// The variables that a condition holds, at the values of its first field.
expr::Site site_of(const Statement& condition);

/// Where each condition is trained: the grid's points on its face. Where two value conditions on
/// one unknown meet, the first listed takes the point.
std::vector<Points> condition_points(const Problem& problem, const Points& grid);

/// Whether a condition holds any derivative.
bool has_derivative(const Statement& condition);

/// Points that training does not see: the centres of as many equal cells as the training grid has
/// points, or twice as many in one variable, where a network has more weights than points.
Points unseen_points(const Problem& problem);

}  // namespace reprise::problem
