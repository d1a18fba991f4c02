#pragma once

#include <optional>

#include "reference/estimate.h"
#include "reference/work_budget.h"
#include "reprise/problem/problem.h"

namespace reprise::reference {

/// Fits one polynomial for each unknown to the equations and conditions, at more points than it has
/// coefficients. This suits mixed systems, such as incompressible flow, on which collocation has
/// spurious modes. Gives nothing unless the fits converge fast as the degree rises, which needs a
/// smooth solution and at most one interior break on each axis.
std::optional<Estimate> fit_system(const problem::Problem& problem, const Axes& breaks,
                                   const Axes& grid, double accuracy, WorkBudget& budget);

}  // namespace reprise::reference
