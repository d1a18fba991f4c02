#pragma once

#include <memory>
#include <span>
#include <vector>

#include "reprise/optim/algorithms.h"
#include "reprise/train/objective.h"

namespace reprise::train {

/// One run after some epochs. Going on from it gives the bits of a run that never paused, in any
/// lane and beside any other runs.
struct TrainingState {
  network::Weights weights;
  double step_scale = 1;  // at epoch 0: see Optimizer::scale_first_steps
  int epoch = 0;
  std::vector<double> optimizer{};  // empty at epoch 0
};

/// Runs that train side by side, one in each lane of an objective.
class Training {
 public:
  /// The states are of one epoch, and at most as many as the lanes. The objective must outlive
  /// this. Between calls it was last evaluated at the present weights.
  Training(Objective& objective, const optim::Settings& settings,
           std::span<const TrainingState> states);

  /// One epoch. Only optimisers of one lane can fail to move.
  optim::StepResult advance();

  int epoch() const { return epoch_; }

  /// As [weight][lane].
  const double* all_weights() const { return weights_.data(); }
  network::Weights weights(std::size_t lane) const;

  TrainingState save(std::size_t lane) const;

 private:
  Objective& objective_;
  int epoch_;
  simd::Buffer weights_;
  std::unique_ptr<optim::Optimizer> optimizer_;
};

}  // namespace reprise::train
