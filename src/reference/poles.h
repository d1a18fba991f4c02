#pragma once

#include <vector>

#include "reference/piecewise.h"
#include "reprise/problem/points.h"
#include "reprise/problem/restrictions.h"

namespace reprise::reference {

/// The quotients and powers of the unknowns' values in a problem's equations. Newton's method can
/// step over a pole of one, as that of a saturating rate c/(K + c) at c = -K, and then meet the
/// equations at every node on its far side.
class Poles {
 public:
  explicit Poles(const problem::Problem& problem);

  /// Whether one of them becomes infinite somewhere along the solution.
  bool are_crossed_by(const Solution& solution) const;

 private:
  std::vector<problem::Restriction> quotients_;
  problem::Points points_;  // at which their divisors' signs are compared
};

}  // namespace reprise::reference
