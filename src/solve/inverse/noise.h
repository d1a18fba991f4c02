#pragma once

#include <cmath>
#include <optional>

#include "solve/inverse/constrained_fit.h"

/// The noise of the measurements, as the user gives it or as a fit shows it.
namespace reprise::solve {

/// A quantity's noise is estimated apart from the others' if the fit leaves this many of its
/// measurements over. With fewer, one that happened to fit well would take all the weight.
inline constexpr double fewest_left_over = 8;

/// The variance of a weighted residual, and the degrees of freedom of that estimate.
struct Variance {
  double value = NAN, freedom = HUGE_VAL;
};

/// The measurements of a quantity, less those that the fit uses up.
double left_over(const ConstrainedFit& fit, const ConstrainedFit::Outcome& outcome, std::size_t q);

/// All given sigmas have one size once they are weighted.
std::optional<double> given_variance(const ConstrainedFit& fit);

/// Of the quantities that have a sigma, or of those that have none.
Variance pooled_variance(const ConstrainedFit& fit, const ConstrainedFit::Outcome& outcome,
                         bool with_sigma);

/// Allows for weights that were estimated from the misfits, by Meier's (1953) correction and
/// Satterthwaite's degrees of freedom. A quantity's share is its part of the fitted parameters.
Variance with_estimated_weights(const ConstrainedFit& fit, const ConstrainedFit::Outcome& outcome,
                                Variance variance);

}  // namespace reprise::solve
