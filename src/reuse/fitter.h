#pragma once

#include <optional>

#include "reprise/reuse/starter.h"
#include "reprise/train/objective.h"

namespace reprise::reuse {

/// Measures and fits weights for one target, and counts the operations of it all.
/// A loss that is not finite is given as infinity.
class Fitter {
 public:
  explicit Fitter(const train::Model& target);

  double loss(SourceWeights weights);
  double unseen_loss(SourceWeights weights);

  /// Gives each first-layer unit that is too steep for the training grid the incoming weights that
  /// it has in `fresh`, and no outgoing ones. Does nothing unless both sets may change freely.
  void redraw_steep_units(network::Weights& weights, const network::Weights& fresh);

  /// The ridge is relative to the largest diagonal entry of the normal matrix.
  struct Thoroughness {
    double ridge;
    int most_steps;
  };

  /// Fits the output layer by least squares; if the problem is nonlinear, by Gauss-Newton steps.
  void refit(network::Weights& weights, Thoroughness thoroughness);

  /// Takes Levenberg-Marquardt steps, as many as cost about so many gradients.
  void polish(network::Weights& weights, double gradients);

  /// The work since the last call, in the target's epochs.
  double take_epochs();

 private:
  double counted_loss(train::Objective& objective, SourceWeights weights);

  const train::Model& target_;
  train::Objective objective_;
  std::optional<train::Objective> unseen_;
  optim::Parametrization fitted_;  // no derived weights, since their training starts afresh
  bool linear_;
  double epoch_operations_;
  double operations_ = 0;
};

}  // namespace reprise::reuse
