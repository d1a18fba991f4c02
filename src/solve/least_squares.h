#pragma once

#include <optional>
#include <vector>

#include "reprise/train/residuals.h"
#include "solve/budget.h"
#include "solve/layout.h"

namespace reprise::solve {

/// Asks that a formula be 0, or equal some targets, at the points of a sample.
struct Wish {
  expr::Expr formula;
  Sample sample;  // whose weights multiply the misses
  std::vector<double> targets{};

  Wish times(double factor) && {
    for (double& weight : sample.weights) weight *= factor;
    return std::move(*this);
  }
};

/// The sum of the wishes' mean squared misses, as a function of a network's output layer.
class LeastSquares {
 public:
  LeastSquares(const train::Model& model, std::vector<Wish> wishes, Budget& budget);

  /// Infinite where it is not a number.
  double loss(const network::Weights& weights);

  /// Gauss-Newton steps with a line search; a linear problem takes one. Returns whether they
  /// reached a minimum.
  bool minimise(network::Weights& weights, int most_steps);

  /// One step in the weights of one output. A rough one costs under half as much, and is good to
  /// about six digits.
  void fit_output(network::Weights& weights, int output, bool rough);

 private:
  struct Step {
    std::size_t first;  // the weight at which `change` starts
    std::vector<double> change;
    double predicted_loss;

    network::Weights from(network::Weights weights, double length) const;
  };
  Step step(const network::Weights& weights, std::optional<int> output, bool rough);

  network::Shape shape_;
  Budget& budget_;
  bool linear_ = true;
  std::size_t wish_count_;
  std::vector<double> row_weights_;
  train::Residuals residuals_;

  std::vector<train::ResidualTerm> demands_of(std::vector<Wish> wishes);
};

}  // namespace reprise::solve
