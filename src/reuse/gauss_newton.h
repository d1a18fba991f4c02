#pragma once

#include <vector>

#include "reprise/train/objective.h"

namespace reprise::reuse {

/// Points that training does not see: the centres of as many equal cells as the training grid has
/// points, or twice as many in one variable, where a network has more weights than points.
problem::Points unseen_points(const problem::Problem& problem);

/// The change of some layers' weights that minimises the linearised loss.
struct GaussNewtonStep {
  /// `ridge` is relative to the largest diagonal entry of the normal matrix.
  GaussNewtonStep(train::Objective& objective, const network::Weights& weights,
                  network::Layers layers, double ridge);

  /// The weights, moved by a part of the step.
  network::Weights applied(network::Weights weights, double part = 1) const;

  std::vector<double> change;  // of the last weights; empty if the loss is not finite
  double operations = 0;
};

/// To form the normal equations of a Jacobian, along its shorter side, and to solve them.
double normal_operations(double rows, double columns);
double solve_operations(double rows, double columns);

}  // namespace reprise::reuse
