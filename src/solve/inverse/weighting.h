#pragma once

#include "solve/inverse/constrained_fit.h"

namespace reprise::solve {

/// Weighs each quantity that has no sigma by the noise that its misfit shows, unless no weight
/// would change by the factor `least_change`. Returns whether any did.
bool balance_quantities(ConstrainedFit& fit, double least_change = 1);

/// Chooses the weight on the roughness, and returns whether it changed. The measure is generalised
/// cross-validation (Golub, Heath and Wahba, 1979), or Mallows' Cp if every sigma is given.
bool choose_smoothing(ConstrainedFit& fit, bool from_afar);

}  // namespace reprise::solve
