#include "reprise/train/training.h"

#include <algorithm>

namespace reprise::train {

Training::Training(Objective& objective, const optim::Settings& settings,
                   std::span<const TrainingState> states)
    : objective_(objective),
      epoch_(states[0].epoch),
      weights_(states[0].weights.size() * objective.lanes()) {
  // Spare lanes repeat the last run, so that they never take a slower path than it.
  const std::size_t lanes = objective.lanes();
  const auto state_in = [&](std::size_t lane) -> const TrainingState& {
    return states[std::min(lane, states.size() - 1)];
  };
  for (std::size_t i = 0; i < weights_.size(); ++i)
    weights_[i] = state_in(i % lanes).weights.at(i / lanes);
  optimizer_ = make_optimizer(settings, objective, weights_);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    optimizer_->scale_first_steps(lane, state_in(lane).step_scale);
    if (!state_in(lane).optimizer.empty()) optimizer_->restore(lane, state_in(lane).optimizer);
  }
}

optim::StepResult Training::advance() {
  const optim::StepResult result = optimizer_->step();
  if (result != optim::StepResult::moved) objective_.evaluate(weights_.data(), nullptr);
  ++epoch_;
  return result;
}

network::Weights Training::weights(std::size_t lane) const {
  return simd::lane_of(weights_, lane, objective_.lanes());
}

TrainingState Training::save(std::size_t lane) const {
  return {weights(lane), 1, epoch_, optimizer_->save(lane)};
}

}  // namespace reprise::train
