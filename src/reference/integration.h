#pragma once

#include <optional>

#include "reference/estimate.h"
#include "reference/structure.h"
#include "reference/work_budget.h"

namespace reprise::reference {

/// Integrates an initial-value problem in one variable by the Dormand-Prince method, at falling
/// tolerances until two agree on `grid` to the relative accuracy. Gives nothing if the problem is
/// of another kind, is implicit, singular or stiff, or does not get that far.
std::optional<Estimate> integrate(const problem::Problem& problem, const Structure& structure,
                                  const Axes& breaks, const Axes& grid, double accuracy,
                                  WorkBudget& budget);

}  // namespace reprise::reference
