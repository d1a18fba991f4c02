#pragma once

#include <vector>

#include "solve/shapes/outline.h"

namespace reprise::solve {

/// From 0, at which a singularity has no terms.
inline constexpr int most_richness = 6;

/// Functions that are singular at one point, to add to one unknown with fitted coefficients. They
/// are harmonic functions times powers of r^2, so for the Laplacian, elasticity and slow flow they
/// leave no residual, and for terms of lower order a mild one.
///
/// At a corner their powers of r are evenly spaced. Those interpolate any other power, and its
/// logarithmic partners, so no exponent need be known. At a pole they are the multipoles. With a
/// time, each is multiplied by polynomials in it.
std::vector<expr::Expr> singular_terms(const Outline& outline, const Singularity& singularity,
                                       int richness, int unknown);

/// The highest degree of a pole's harmonics, and of the polynomials in time.
int multipole_degree(const Outline& outline, int richness);
inline int time_degree(int richness) { return 2 + 2 * richness; }

}  // namespace reprise::solve
