#pragma once

#include <span>
#include <vector>

#include "reprise/simd/buffer.h"

namespace reprise::solve {

/// A trust-region step of a few constants: the x that minimises |R x - z| among those for which
/// |x / reach| is at most 1.
std::vector<double> trusted_step(const simd::Matrix& r, std::vector<double> z,
                                 std::span<const double> reach);

}  // namespace reprise::solve
