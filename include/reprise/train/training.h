#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "reprise/optim/algorithms.h"
#include "reprise/train/objective.h"
#include "reprise/train/resampler.h"

namespace reprise::train {

/// One run after some epochs. Going on from it gives the bits of a run that never paused, in any
/// lane and beside any other runs.
struct TrainingState {
  network::Weights weights;
  double step_scale = 1;  // at epoch 0: see Optimizer::scale_first_steps
  int epoch = 0;
  std::vector<double> optimizer{};  // empty at epoch 0
  std::vector<double> derived{};    // the same; see ParametrizedLoss::save
  std::size_t units = 0;            // of a growing network; 0 at epoch 0

  // With a resampler
  std::int64_t seed = 0;
  std::vector<expr::Point> points{};  // inside the domain; empty at epoch 0
  bool waits_for_draw = false;        // or for a new unit, since no step lowers the loss
};

/// Runs that train side by side, one in each lane of an objective.
class Training {
 public:
  /// The states are of one epoch, and at most as many as the lanes. A resampler's objectives take
  /// the place of the given one, and have as many lanes. Both must outlive this.
  Training(Objective& objective, const optim::Settings& settings,
           std::span<const TrainingState> states, const Resampler* resampler = nullptr);

  /// One epoch, after a new draw or unit if that is due. Only optimisers of one lane can fail to
  /// move. With another of those to come, an epoch that finds no lower loss counts as a move.
  optim::StepResult advance();

  int epoch() const { return epoch_; }

  /// That of the last epoch, which was last evaluated at the present weights.
  Objective& objective() const { return *objective_; }

  /// Those of the last draw; none without a resampler.
  const problem::Points& drawn_points() const { return points_; }

  /// As [weight][lane].
  const double* all_weights() const { return weights_.data(); }
  network::Weights weights(std::size_t lane) const;

  TrainingState save(std::size_t lane) const;

 private:
  void use_points(problem::Points points);
  void start_optimizer();
  void change_loss(bool redraws, bool grows);

  optim::Settings settings_;
  const Resampler* resampler_;
  std::int64_t seed_;
  int epoch_;
  std::size_t units_;
  bool waits_for_draw_;
  problem::Points points_;
  std::unique_ptr<Objective> drawn_objective_;
  Objective* objective_;
  simd::Buffer weights_;
  std::unique_ptr<optim::ParametrizedLoss>
      parametrized_;  // unless all weights are trained directly
  std::unique_ptr<optim::Optimizer> optimizer_;
};

}  // namespace reprise::train
