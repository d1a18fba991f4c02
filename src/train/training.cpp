#include "reprise/train/training.h"

#include <algorithm>
#include <utility>

namespace reprise::train {

Training::Training(Objective& objective, const optim::Settings& settings,
                   std::span<const TrainingState> states, const Resampler* resampler)
    : settings_(settings),
      resampler_(resampler),
      seed_(states[0].seed),
      epoch_(states[0].epoch),
      units_(states[0].units),
      waits_for_draw_(states[0].waits_for_draw),
      objective_(&objective),
      weights_(states[0].weights.size() * objective.lanes()) {
  // Spare lanes repeat the last run, so that they never take a slower path than it.
  const std::size_t lanes = objective.lanes();
  const auto state_in = [&](std::size_t lane) -> const TrainingState& {
    return states[std::min(lane, states.size() - 1)];
  };
  for (std::size_t i = 0; i < weights_.size(); ++i)
    weights_[i] = state_in(i % lanes).weights.at(i / lanes);
  if (resampler_ != nullptr) {
    use_points(epoch_ == 0 ? resampler_->draw(seed_, 0, states[0].weights)
                           : problem::Points(states[0].points));
  }
  if (objective.growth() && units_ == 0) units_ = objective.growth()->units_in(weights_);
  if (const auto& parametrization = objective.parametrization()) {
    parametrized_ =
        std::make_unique<optim::ParametrizedLoss>(*parametrization, objective, weights_);
    if (!states[0].derived.empty()) parametrized_->restore(states[0].derived);
  }
  start_optimizer();
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    optimizer_->scale_first_steps(lane, state_in(lane).step_scale);
    if (!state_in(lane).optimizer.empty()) optimizer_->restore(lane, state_in(lane).optimizer);
  }
}

void Training::use_points(problem::Points points) {
  points_ = std::move(points);
  drawn_objective_.reset();  // first, so that two are never held
  drawn_objective_ = resampler_->objective_at(points_);
  objective_ = drawn_objective_.get();
}

void Training::start_optimizer() {
  if (const auto& growth = objective_->growth()) objective_->train_only(growth->weights_of(units_));
  if (parametrized_) parametrized_->set_loss(*objective_);
  optimizer_ = parametrized_
                   ? make_optimizer(settings_, *parametrized_, parametrized_->parameters())
                   : make_optimizer(settings_, *objective_, weights_);
}

/// The optimiser goes on as from a checkpoint: it keeps what it has learnt, and takes the loss and
/// the gradient anew.
void Training::change_loss(bool redraws, bool grows) {
  std::vector<std::vector<double>> saved(objective_->lanes());
  for (std::size_t lane = 0; lane < saved.size(); ++lane) saved[lane] = optimizer_->save(lane);
  optimizer_.reset();
  if (redraws) use_points(resampler_->draw(seed_, epoch_, weights(0)));
  if (grows) objective_->growth()->add_unit(units_++, *objective_, weights_);
  start_optimizer();
  for (std::size_t lane = 0; lane < saved.size(); ++lane) optimizer_->restore(lane, saved[lane]);
  waits_for_draw_ = false;
}

optim::StepResult Training::advance() {
  const int interval = resampler_ == nullptr ? 0 : resampler_->interval();
  const bool redraws = interval > 0 && epoch_ > 0 && epoch_ % interval == 0;
  const bool grows = objective_->growth() && objective_->growth()->is_due(epoch_, units_);
  if (redraws || grows) change_loss(redraws, grows);
  ++epoch_;
  if (waits_for_draw_) return optim::StepResult::moved;
  const optim::StepResult result = optimizer_->step();
  if (result != optim::StepResult::moved) {
    if (parametrized_) parametrized_->set_weights(parametrized_->parameters().data());
    objective_->evaluate(weights_.data(), nullptr);
  }
  const bool will_grow = objective_->growth() && !objective_->growth()->is_complete(units_);
  waits_for_draw_ = (interval > 0 || will_grow) && result == optim::StepResult::no_lower_loss;
  return waits_for_draw_ ? optim::StepResult::moved : result;
}

network::Weights Training::weights(std::size_t lane) const {
  return simd::lane_of(weights_, lane, objective_->lanes());
}

TrainingState Training::save(std::size_t lane) const {
  return {.weights = weights(lane),
          .epoch = epoch_,
          .optimizer = optimizer_->save(lane),
          .derived = parametrized_ ? parametrized_->save() : std::vector<double>(),
          .units = units_,
          .seed = seed_,
          .points = {points_.list().begin(), points_.list().end()},
          .waits_for_draw = waits_for_draw_};
}

}  // namespace reprise::train
