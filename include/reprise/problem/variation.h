#pragma once

#include <span>

#include "reprise/problem/scales.h"

namespace reprise::problem {

/// The standard deviation of the finite values; 0 if there are none.
double standard_deviation(std::span<const double> values);

/// What an unknown's errors are relative to: the standard deviation of its values, which no offset
/// changes. An unknown that is constant, but for rounding or the values' RMS `uncertainty`, has
/// none. It goes by its distance from its centre or from 0, whichever is nearer, but at least by
/// its expected size. The scales must be the automatic ones, whatever the network uses. The result
/// is positive.
double variation(std::span<const double> values, const Scales& automatic, int unknown,
                 double uncertainty = 0);

}  // namespace reprise::problem
