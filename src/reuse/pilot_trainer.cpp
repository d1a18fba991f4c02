#include "reuse/pilot_trainer.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "reprise/optim/gauss_newton.h"
#include "reprise/problem/grids.h"
#include "reprise/train/trainer.h"
#include "reprise/train/training.h"

namespace reprise::reuse {
namespace {

/// A Jacobian of 32 MB, whose normal equations take a fraction of a second.
constexpr std::size_t most_entries = 1 << 22;

/// Past that, so many weights are kept, and as many points as then fit.
constexpr std::size_t sampled_weights = 512;

problem::Points estimate_points(const train::Model& model) {
  const std::size_t columns = std::min(model.shape.weight_count(), sampled_weights);
  problem::Problem coarser = model.problem;
  while (true) {
    problem::Points points = unseen_points(coarser);
    int& longest = *std::ranges::max_element(coarser.points);
    if (points.size() * coarser.equations.size() * columns <= most_entries || longest <= 2)
      return points;
    longest = longest * 3 / 4;
  }
}

/// All weights if they fit. Otherwise the output layer, up to half of the sample, and an even
/// spread of the others.
optim::Mask estimate_weights(const network::Shape& shape, double rows) {
  const std::size_t count = shape.weight_count();
  if (count <= sampled_weights || rows * double(count) <= most_entries) return shape.all_weights();
  std::vector<optim::Block> blocks;
  const auto spread = [&](optim::Block range, std::size_t taken) {
    taken = std::min(taken, range.count);
    for (std::size_t i = 0; i < taken; ++i)
      blocks.push_back({range.first + i * range.count / taken, 1});
  };
  const optim::Block output = shape.output_layer().all();
  const std::size_t of_output = std::min(output.count, sampled_weights / 2);
  spread({0, output.first}, sampled_weights - of_output);
  spread(output, of_output);
  return optim::Mask(std::move(blocks));
}

std::vector<train::ResidualTerm> unknown_terms(const train::Model& model) {
  std::vector<train::ResidualTerm> terms;
  terms.reserve(model.form.size());
  for (int unknown = 0; unknown < std::ssize(model.form); ++unknown) {
    terms.push_back({expr::Expr::field({unknown}), cell_centres(model.problem)});
  }
  return terms;
}

}  // namespace

PilotTrainer::PilotTrainer(const train::Model& model, double epochs)
    : model_(model),
      objective_(model, training_grid(model.problem), training_mode(model.recipe)),
      unseen_(model, estimate_points(model)),
      unknowns_(model, unknown_terms(model), train::Lanes::one),
      columns_(estimate_weights(model.shape, unseen_.cost().rows)),
      epoch_operations_(train::epoch_operations(model)),
      epochs_(epochs) {}

double PilotTrainer::jacobian_doubles(double rows, double weights) {
  return std::min(optim::linearization_doubles(rows, weights), 3.0 * most_entries);
}

std::vector<double> PilotTrainer::solution(const network::Weights& weights) {
  unknowns_.evaluate(weights.data(), nullptr);
  std::vector<double> values;
  for (int unknown = 0; unknown < std::ssize(model_.form); ++unknown) {
    std::ranges::copy(unknowns_.values(unknown), std::back_inserter(values));
  }
  return values;
}

double PilotTrainer::estimate_error(const network::Weights& weights) {
  // The whole step would leave the range in which the network is linear in its weights.
  constexpr double part = 1e-5;
  // Keeps the normal matrix positive definite through rounding.
  constexpr double ridge = 1e-8;
  optim::Linearization linear(unseen_, weights, columns_);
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
