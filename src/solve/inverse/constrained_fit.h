#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "reprise/train/loss_terms.h"
#include "solve/inverse/linear_rows.h"

namespace reprise::solve {

/// The factors on the three parts of an inverse problem's residuals, each of which is a relative
/// RMS. The program chooses them all.
struct Weighting {
  double constraints = 1;
  double roughness = 0;
  std::vector<double> quantities;  // one for each of the problem's data
};

/// Least squares of the misses of the data, with the equations and conditions as constraints, by
/// the method of weighting (Van Loan, 1985). The constants are the last of the masked weights.
class ConstrainedFit {
 public:
  /// The network's weights change in place. The `roughness` terms are linear, and may be none.
  ConstrainedFit(const train::Model& model, network::Weights& weights, optim::Block mask,
                 std::vector<train::ResidualTerm> roughness, Budget& budget);

  void set_constraints(std::unique_ptr<train::Residuals> constraints);

  Weighting weighting;

  /// Gauss-Newton steps, until one changes the residuals by less than `goal`, or by less than
  /// `share` of their size. Returns whether one did.
  bool minimise(int most_steps, double goal, double share, bool holds_constants = false);

  // At the present weights, as RMS values. The misfit has the quantities' factors.
  double violation();
  double misfit();

  /// The linear model at the last step, or after `linearise` at the present weights, under some
  /// weighting.
  struct Outcome {
    /// For each quantity: the sum of squares that its minimum leaves, and the trace of its part of
    /// the influence matrix.
    std::vector<double> squares, used;

    /// The triangle of the constants' weights, once all other weights have adjusted to them.
    simd::Matrix reduced;
  };
  void linearise();
  Outcome outcome(const Weighting& under);

  /// The residuals of a quantity at the present weights, without its factor.
  std::vector<double> residuals(std::size_t quantity);

  /// The standard deviation of each of those, if the user has given its sigma.
  std::optional<double> given_deviation(std::size_t quantity) const {
    return quantities_[quantity].deviation;
  }
  std::size_t count(std::size_t quantity) const { return quantities_[quantity].term.count(0); }

  const train::Model& model() const { return model_; }
  const network::Weights& weights() const { return weights_; }

 private:
  struct Quantity {
    train::Residuals term;
    bool is_linear;  // so that its rows serve for all weights
    std::optional<double> deviation;
    LinearRows rows{};
  };

  double squares_of(Quantity& quantity, const network::Weights& weights);
  double loss(const network::Weights& weights);
  simd::Matrix triangle(const Weighting& under);
  network::Weights moved(const simd::Matrix& triangle, double radius) const;

  const train::Model& model_;
  network::Weights& weights_;
  optim::Block mask_;
  Budget& budget_;
  std::unique_ptr<train::Residuals> constraints_;
  LinearRows constraint_rows_, roughness_rows_;
  std::vector<Quantity> quantities_;
};

}  // namespace reprise::solve
