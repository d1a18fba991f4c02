#pragma once

#include <vector>

#include "reprise/problem/piece.h"

namespace reprise::problem {

/// The same points, by inequalities whose levels are smooth: abs, min, max and if are written out.
expr::Region smoothed(const expr::Region& region);

/// The boundary of the frame's points that pass a test, as Domain::boundary gives it.
std::vector<Piece> outline(const Frame& frame, const expr::Region& test);

}  // namespace reprise::problem
