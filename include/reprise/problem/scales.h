#pragma once

#include <span>
#include <vector>

#include "reprise/problem/problem.h"

namespace reprise::problem {

/// The sizes that make a problem look like one of order 1 to its network.
struct Scales {
  /// The network's inputs are (x - centre) / radius.
  std::vector<double> centre, radius;

  /// The network's output for an unknown is multiplied by `unknown`, and added to the guess or,
  /// without one, to `unknown_centre`.
  std::vector<double> unknown, unknown_centre;

  /// The loss divides each equation's and condition's miss by this.
  std::vector<double> equation, condition;

  /// Whether the trial solution's factor F is brought to a peak of 1.
  bool unit_factor = false;
};

/// Beside an offset, a difference under this part of it may be only rounding.
inline constexpr double offset_rounding = 1e-13;

/// The problem for each unknown less its centre.
Problem centred(Problem problem, std::span<const double> centres);

/// `network.scale = "none"`: the paper's.
Scales unit_scales(const Problem& problem);

/// `network.scale = "auto"`: judged from the equations, the conditions and any guess, never from
/// the exact or a reference solution. Deterministic, and cheap beside a training. Restating an
/// unknown with an offset, as in kelvin for degrees Celsius, moves its centre and nothing else.
Scales automatic_scales(const Problem& problem);

}  // namespace reprise::problem
