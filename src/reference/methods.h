#pragma once

#include "reference/estimate.h"
#include "reference/work_budget.h"
#include "reprise/reference/reference.h"

namespace reprise::reference {

struct Computed {
  Kind kind;
  Estimate estimate;
};

/// By the first method that suits the problem, on meshes that start from `breaks`, to an accuracy
/// relative to each unknown's standard deviation. Throws Failure if there is no solution.
Computed compute(const problem::Problem& problem, const Axes& breaks, double accuracy,
                 const std::stop_token& stop);

}  // namespace reprise::reference
