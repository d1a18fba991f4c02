#pragma once

#include "reference/discretisation.h"
#include "reference/work_budget.h"

namespace reprise::reference {

/// Solves a problem that has a time axis, step by step from its start in both directions, on one
/// mesh in space. Each step is as long as keeps the tail of its series in time within the
/// tolerance, and the first no longer than `first_step`. Throws Failure if the steps shrink to
/// nothing.
Solution march(const problem::Problem& problem, const Structure& structure, const Mesh& mesh,
               double tolerance, double first_step, WorkBudget& budget);

}  // namespace reprise::reference
