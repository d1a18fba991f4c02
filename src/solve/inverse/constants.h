#pragma once

#include "reprise/solve/inference.h"
#include "solve/inverse/noise.h"

namespace reprise::solve {

/// Gives the inference its constants, with their standard errors and correlations, and the sets of
/// them that the data cannot tell apart. The fit meets its equations to `residual`.
void estimate_constants(ConstrainedFit& fit, const ConstrainedFit::Outcome& outcome,
                        Variance variance, double residual, Inference& inference);

}  // namespace reprise::solve
