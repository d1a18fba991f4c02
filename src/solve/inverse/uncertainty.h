#pragma once

#include "reprise/solve/inference.h"
#include "solve/inverse/constrained_fit.h"

namespace reprise::solve {

/// Weighs each quantity that has no sigma by the noise that its misfit shows, unless no weight
/// would change by the factor `least_change`. Returns whether any did.
bool balance_quantities(ConstrainedFit& fit, double least_change = 1);

/// Chooses the weight on the roughness, and returns whether it changed. The measure is generalised
/// cross-validation (Golub, Heath and Wahba, 1979), or Mallows' Cp if every sigma is given.
bool choose_smoothing(ConstrainedFit& fit, bool from_afar);

/// What a converged fit says, from its linearisation. Its equations are met to `residual`. The
/// numerical errors are left at 0, for `add_numerical_errors`.
Inference infer(ConstrainedFit& fit, double residual);

/// Widens the standard errors and the intervals, and lets no misfit that `relative_error` can
/// explain count against the model.
void add_numerical_errors(Inference& inference, std::span<const double> of_constants,
                          double relative_error);

}  // namespace reprise::solve
