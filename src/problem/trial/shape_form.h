#pragma once

#include "reprise/problem/form.h"

namespace reprise::problem {

/// The trial solution of a problem on a shape, whose conditions are linear. Throws InputError.
///
/// Whole faces of the box, such as the start of a time, keep their Boolean sum. The other
/// conditions hold on patches, whose values and then fluxes are mended in that sum (Rvachev, 1982;
/// Sukumar and Srivastava, 2022). These corrections fade out towards any face whose condition they
/// would spoil.
Form shape_form(const Problem& problem, const Scales& scales, std::size_t most_readings);

}  // namespace reprise::problem
