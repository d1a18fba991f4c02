#pragma once

#include "reprise/solve/inference.h"
#include "solve/inverse/constrained_fit.h"

namespace reprise::solve {

/// What a converged fit says, from its linearisation. Its equations are met to `residual`. The
/// numerical errors are left at 0, for `add_numerical_errors`.
Inference infer(ConstrainedFit& fit, double residual);

/// Widens the standard errors and the intervals, and lets no misfit that `relative_error` can
/// explain count against the model.
void add_numerical_errors(Inference& inference, std::span<const double> of_constants,
                          double relative_error);

}  // namespace reprise::solve
