#pragma once

#include <vector>

#include "reprise/optim/gauss_newton.h"
#include "reprise/train/residuals.h"
#include "solve/budget.h"

namespace reprise::solve {

/// The sum of squares of some terms, as a function of a network's output layer.
class LeastSquares {
 public:
  LeastSquares(const train::Model& model, std::vector<train::ResidualTerm> terms, Budget& budget);

  /// Gauss-Newton steps with a line search; a linear problem takes one. Returns whether they
  /// reached a minimum.
  bool minimise(network::Weights& weights, int most_steps);

  /// One step in the weights of one output, which may be rough: see Linearization.
  void fit_output(network::Weights& weights, int output, bool rough);

 private:
  optim::GaussNewtonStep step(const network::Weights& weights, optim::Block block, bool rough);

  network::Layer output_layer_;
  Budget& budget_;
  bool linear_;
  train::Residuals residuals_;
};

}  // namespace reprise::solve
