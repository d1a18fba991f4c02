#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "reprise/train/objective.h"

namespace reprise::reuse {

/// Trains a model briefly and estimates the error reached, without knowing the solution.
///
/// The loss is a poor guide to the error: it ignores what lies between the training points, and
/// how much each residual matters. One Gauss-Newton step on unseen points knows both, and the
/// change that it would make to the solution is the estimate. Where its Jacobian would be
/// large, the step takes a sample of the weights, and of the points.
class PilotTrainer {
 public:
  /// The model must outlive this. The count of its work starts at `epochs`.
  explicit PilotTrainer(const train::Model& model, double epochs = 0);

  struct Outcome {
    network::Weights weights;  // at the last epoch
    double log_error = 0;      // the mean of log10 over the measurements; infinite if it diverged
  };

  /// Errors are measured at rising epochs. The outcomes mean nothing if it is stopped.
  std::vector<Outcome> train(std::span<const network::Weights> starts,
                             std::span<const int> measured_at, const std::stop_token& stop = {});

  /// How many starts train side by side.
  std::size_t lanes() const { return objective_.lanes(); }

  /// All work so far, in the model's epochs.
  double epochs() const { return epochs_; }

  /// The most numbers that an estimate holds, for a loss of so many rows.
  static double jacobian_doubles(double rows, double weights);

 private:
  void train_lanes(std::span<Outcome> outcomes, std::span<const int> measured_at,
                   const std::stop_token& stop);
  double estimate_error(const network::Weights& weights);
  std::vector<double> solution(const network::Weights& weights);

  const train::Model& model_;
  train::Objective objective_, unseen_;
  train::Residuals unknowns_;
  optim::Mask columns_;
  double epoch_operations_;
  double epochs_;
};

}  // namespace reprise::reuse
