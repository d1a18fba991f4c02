#pragma once

#include <span>
#include <vector>

#include "solve/shapes/outline.h"

namespace reprise::solve {

/// A point of a side's boundary.
struct Rim {
  expr::Point point, normal;  // which points out of the side
  bool is_concave;
  std::size_t piece;
};

/// The places outside a side at which its solution, if continued, is likely to be singular: in
/// holes and bays, at the ends of the branch cuts of the outline's corners, and at their mirror
/// images.
std::vector<Singularity> find_poles(const Outline& outline, int side, std::span<const Rim> rim);

}  // namespace reprise::solve
