#pragma once

#include <optional>
#include <vector>

#include "reprise/problem/form.h"

/// In steady conduction through several materials, one flux passes through them all. So the
/// solution varies far less on a side that conducts well, and a network's output that varied as
/// much there as elsewhere would carry a flux that is too large by the contrast.
namespace reprise::problem {

struct SideScales {
  Scales scales;
  std::vector<double> variations;  // of the unknown on each side, over its scale
};

/// `automatic_scales` that allow for this. Nothing for other equations.
std::optional<SideScales> scales_by_side(const Problem& problem);

/// A `solution_form` with an output for each side, in which the variation multiplies the output.
/// Its value at the centre of the box keeps its full size, unless a trial solution gives the level.
/// Nothing if all sides vary alike, or if a trial solution cannot be built side by side.
std::optional<Form> form_by_side(const Problem& problem, Method method, const SideScales& scales);

}  // namespace reprise::problem
