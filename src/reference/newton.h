#pragma once

#include "reference/system.h"

namespace reprise::reference {

enum class Patience {
  little,  // the caller has a cheaper remedy, such as a shorter step
  much,
};

/// Newton's method, damped by Deuflhard's test that the next correction be shorter, which does not
/// depend on how the equations are scaled. A Jacobian is kept while it serves, also from one call
/// to the next. False if the corrections do not fall to `tolerance` times the coefficients.
bool newton(System& system, State& state, double tolerance, Patience patience, Effort& effort);

}  // namespace reprise::reference
