#pragma once

#include <vector>

#include "reference/piecewise.h"
#include "reprise/problem/problem.h"

namespace reprise::reference {

/// Conditions that give a value at one point of a domain of several variables, as to fix the
/// constant that flux or periodic conditions leave free. Collocation has no row to spare for one,
/// so its miss is added to an equation instead: if all agree, both are then met.
class Pins {
 public:
  explicit Pins(problem::Problem problem);

  /// With the pins moved into the equations.
  const problem::Problem& problem() const { return problem_; }

  /// Throws Failure if a solution of that problem misses a pin by more than its error explains.
  void check(const Estimate& estimate) const;

 private:
  struct Pin {
    int unknown;
    expr::Point point;
    double value;
  };

  problem::Problem problem_;
  std::vector<Pin> pins_;
};

}  // namespace reprise::reference
