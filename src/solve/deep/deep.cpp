#include "reprise/solve/deep.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/problem/grids.h"
#include "reprise/problem/sampling.h"
#include "reprise/train/trainer.h"

namespace reprise::solve {
namespace {

// These constants are empirical, and begin from those of studies/burgers_front.toml.

/// A layer's units for one unknown in two variables, and what each further one of either adds.
/// Broyden's matrix, whose side is the number of weights, sets the limit.
constexpr int plain_width = 20, added_width = 3, most_width = 32;

constexpr int adam_epochs = 1000, draw_interval = 500;
constexpr int points_per_variable = 2000, most_points = 8000, inside_per_face_point = 10;

train::Model with_adaptive_sample(train::Model model) {
  problem::Problem& problem = model.problem;
  const int interior = std::min(most_points, points_per_variable * problem.dimension());
  const problem::SampledParts parts = problem::sampled_parts(problem);
  const int on_face = interior / inside_per_face_point;
  problem.points = problem::comparable_grid(interior, problem.dimension());
  problem.sample = {problem::SampleKind::adaptive, interior,
                    on_face * static_cast<int>(parts.boundary.size()),
                    on_face * static_cast<int>(parts.initial.size()), draw_interval};
  return model;
}

train::Model for_refining(train::Model model) {
  const train::Recipe given = std::exchange(model.recipe, {});
  model.recipe.hidden = given.hidden;
  model.recipe.activation = given.activation;
  model.recipe.fourier = given.fourier;
  model.recipe.scale = given.scale;
  model.recipe.optimizer.algorithm = optim::Algorithm::ssbroyden;
  return with_adaptive_sample(std::move(model));
}

}  // namespace

train::Model deep_model(train::Model like) {
  const auto extra = static_cast<int>(like.problem.unknowns.size()) + like.problem.dimension() - 3;
  like.recipe = {.activation = network::Activation::tanh};
  like.recipe.hidden.assign(3,
                            std::clamp(plain_width + added_width * extra, plain_width, most_width));
  like.recipe.optimizer.stages = {{.algorithm = optim::Algorithm::adam, .epochs = adam_epochs},
                                  {.algorithm = optim::Algorithm::ssbroyden}};
  like.shape = train::shape_of(like.problem, like.recipe);
  return with_adaptive_sample(std::move(like));
}

struct DeepTraining::State {
  State(train::Model given, const train::TrainingState& start)
      : model(std::move(given)),
        training(objective, model.recipe.optimizer, {&start, 1}, &resampler) {}

  double epoch_operations() const {
    double now = costs.mean;
    for (const train::StageCost& stage : costs.stages) {
      if (stage.first_epoch <= training.epoch()) now = stage.operations;
    }
    return now;
  }

  train::Model model;
  train::EpochCosts costs = train::epoch_costs(model);
  train::Objective objective{model, training_grid(model.problem)};
  train::Resampler resampler{model};
  train::Training training;
  double operations = 0;
};

DeepTraining::DeepTraining(const train::Model& model, std::int64_t seed)
    : state_(std::make_unique<State>(
          model, train::TrainingState{.weights = random_weights(model, seed), .seed = seed})) {}

DeepTraining::DeepTraining(const Network& start)
    : state_(std::make_unique<State>(for_refining(start.model),
                                     train::TrainingState{.weights = start.weights})) {}

DeepTraining::DeepTraining(DeepTraining&&) noexcept = default;
DeepTraining::~DeepTraining() = default;

bool DeepTraining::advance(int epochs, const std::function<bool()>& is_stopped) {
  train::Training& training = state_->training;
  for (int count = 0; count < epochs && !is_stopped(); ++count) {
    state_->operations += state_->epoch_operations();
    if (training.advance() != optim::StepResult::moved) return false;
    if (!std::isfinite(training.objective().loss())) return false;
  }
  return true;
}

void DeepTraining::weigh_data(std::span<const double> weights) {
  for (std::size_t q = 0; q < weights.size(); ++q)
    state_->model.problem.data[q].weight = weights[q];
}

Network DeepTraining::network() const { return {state_->model, state_->training.weights(0)}; }
int DeepTraining::epoch() const { return state_->training.epoch(); }
double DeepTraining::operations() const { return state_->operations; }

}  // namespace reprise::solve
