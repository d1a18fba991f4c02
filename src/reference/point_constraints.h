#pragma once

#include <vector>

#include "reference/estimate.h"
#include "reprise/problem/problem.h"

namespace reprise::reference {

/// Conditions that give a value at one point of a domain of several variables, as to fix the
/// constant that flux or periodic conditions leave free. Collocation has no row to spare for one,
/// so its residual is added to an equation instead: if all agree, both are then met.
class PointConstraints {
 public:
  explicit PointConstraints(problem::Problem problem);

  /// With the constraints moved into the equations.
  const problem::Problem& problem() const { return problem_; }

  /// Throws Failure if a solution of that problem misses a constraint by more than its error
  /// explains.
  void check(const Estimate& estimate) const;

 private:
  struct Constraint {
    int unknown;
    expr::Point point;
    double value;
  };

  problem::Problem problem_;
  std::vector<Constraint> constraints_;
};

}  // namespace reprise::reference
