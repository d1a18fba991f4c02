#pragma once

#include "reference/system.h"

namespace reprise::reference {

/// The tightest relative tolerance that rounding lets an iteration meet: 45 units in the last
/// place.
inline constexpr double least_tolerance = 1e-14;

enum class NewtonMode {
  quick,  // the caller has a cheaper remedy, such as a shorter step
  thorough,
};

/// Newton's method, damped by Deuflhard's test that the next correction be shorter, which does not
/// depend on how the equations are scaled. A Jacobian is kept while it serves, also from one call
/// to the next. False if the corrections do not fall to `tolerance` times the coefficients.
bool newton(System& system, State& state, double tolerance, NewtonMode mode, WorkBudget& budget);

}  // namespace reprise::reference
