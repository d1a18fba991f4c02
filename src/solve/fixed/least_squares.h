#pragma once

#include <memory>
#include <vector>

#include "reprise/optim/gauss_newton.h"
#include "reprise/train/residuals.h"
#include "solve/budget.h"
#include "solve/fixed/enrichment.h"

namespace reprise::solve {

/// The sum of squares of some terms, as a function of a network's output layer.
class LeastSquares {
 public:
  /// With an enrichment, what that names is fitted, and it is given its new coefficients.
  LeastSquares(const train::Model& model, std::vector<train::ResidualTerm> terms, Budget& budget,
               Enrichment* enrichment = nullptr);

  /// The operations of one step.
  static double step_work(double rows, double columns, bool rough = false);

  /// Gauss-Newton steps with a line search; a linear problem takes one. Returns whether they
  /// reached a minimum.
  bool minimise(network::Weights& weights, int most_steps);

  /// One step in the weights of one unknown, which may be rough: see Linearization.
  void fit_output(network::Weights& weights, int unknown, bool rough);

 private:
  optim::GaussNewtonStep step(const network::Weights& weights, const optim::Mask& mask, bool rough);
  bool minimise_all(network::Weights& weights, int most_steps);

  template <typename Change>
  void with_coefficients(network::Weights& weights, const Change& change);

  network::Layer output_layer_;
  Budget& budget_;
  bool linear_;
  double rows_ = 0;
  Enrichment* enrichment_;
  std::unique_ptr<optim::Loss> loss_;
};

}  // namespace reprise::solve
