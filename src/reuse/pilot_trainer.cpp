#include "pilot_trainer.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "reprise/optim/gauss_newton.h"
#include "reprise/problem/grids.h"
#include "reprise/train/trainer.h"
#include "reprise/train/training.h"

namespace reprise::reuse {
namespace {

std::vector<train::ResidualTerm> unknown_terms(const train::Model& model) {
  std::vector<train::ResidualTerm> terms;
  terms.reserve(model.shape.outputs);
  for (int unknown = 0; unknown < model.shape.outputs; ++unknown) {
    terms.push_back({expr::Expr::field({unknown}), cell_centres(model.problem)});
  }
  return terms;
}

}  // namespace

PilotTrainer::PilotTrainer(const train::Model& model, double epochs)
    : model_(model),
      objective_(model, training_grid(model.problem), training_mode(model.recipe)),
      unseen_(model, unseen_points(model.problem)),
      unknowns_(model, unknown_terms(model), train::Lanes::one),
      epoch_operations_(train::epoch_operations(model)),
      epochs_(epochs) {}

std::vector<double> PilotTrainer::solution(const network::Weights& weights) {
  unknowns_.evaluate(weights.data(), nullptr);
  std::vector<double> values;
  for (int unknown = 0; unknown < model_.shape.outputs; ++unknown) {
    std::ranges::copy(unknowns_.values(unknown), std::back_inserter(values));
  }
  return values;
}

double PilotTrainer::estimate_error(const network::Weights& weights) {
  // The whole step would leave the range in which the network is linear in its weights.
  constexpr double part = 1e-5;
  // Keeps the normal matrix positive definite through rounding.
  constexpr double ridge = 1e-8;
  optim::Linearization linear(unseen_, weights, model_.shape.all_weights());
  epochs_ += (linear.step_operations(unseen_.cost().jacobian) + 2 * unknowns_.cost().values) /
             epoch_operations_;
  const auto step = linear.damped_step(ridge * linear.damping_scale());
  if (!step) return HUGE_VAL;
  const std::vector<double> before = solution(weights);
  const std::vector<double> after = solution(step->from(weights, part));
  double squares = 0;
  for (std::size_t i = 0; i < before.size(); ++i) squares += std::pow(after[i] - before[i], 2);
  const double error = std::sqrt(squares / static_cast<double>(before.size())) / part;
  return std::isnan(error) ? HUGE_VAL : std::max(error, std::numeric_limits<double>::min());
}

void PilotTrainer::train_lanes(std::span<Outcome> outcomes, std::span<const int> measured_at,
                               const std::stop_token& stop) {
  std::vector<train::TrainingState> starts;
  for (const Outcome& outcome : outcomes) starts.push_back({outcome.weights});
  train::Training training(objective_, model_.recipe.optimizer, starts);
  bool moving = true;
  for (const int epoch : measured_at) {
    while (training.epoch() < epoch && moving) {
      if (stop.stop_requested()) return;
      moving = training.advance() == optim::StepResult::moved;
      epochs_ += static_cast<double>(outcomes.size());
    }
    for (std::size_t lane = 0; Outcome & outcome : outcomes) {
      outcome.weights = training.weights(lane++);
      outcome.log_error += std::log10(estimate_error(outcome.weights)) / measured_at.size();
    }
  }
}

std::vector<PilotTrainer::Outcome> PilotTrainer::train(std::span<const network::Weights> starts,
                                                       std::span<const int> measured_at,
                                                       const std::stop_token& stop) {
  std::vector<Outcome> outcomes;
  for (const network::Weights& start : starts) outcomes.push_back({start});
  const std::size_t lanes = objective_.lanes();
  for (std::size_t first = 0; first < outcomes.size() && !stop.stop_requested(); first += lanes) {
    train_lanes(std::span(outcomes).subspan(first, std::min(lanes, outcomes.size() - first)),
                measured_at, stop);
  }
  return outcomes;
}

}  // namespace reprise::reuse
