#include "solve/inverse/deep_inverse_sequence.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/train/resampler.h"
#include "solve/deep/deep_sequence.h"
#include "solve/inverse/uncertainty.h"
#include "solve/inverse/weighting.h"

namespace reprise::solve {
namespace {

// These constants are empirical.

/// New weights take effect at a draw of points, so a level ends with one.
constexpr int first_inverse_epochs = 2000, inverse_level_epochs = 500;

/// From random weights, the error means little before so many levels.
constexpr int untried_inverse_levels = 6;

/// About the work of the first level, and the factor on all of it. That is low, since a level of
/// fixed features takes many steps here.
constexpr double first_inverse_work = 4e10, deep_inverse_cost = 0.5;

/// The weight on the equations starts at the first, and grows by the second while their term is
/// under the third of the data's.
constexpr double first_deep_weight = 0.3, deep_tightening = 2, most_equation_share = 0.1;

}  // namespace

DeepInverseSequence::DeepInverseSequence(Task& task)
    : task_(task),
      weighting_{first_deep_weight, 0, std::vector(task.problem.data.size(), 1.0)},
      last_work_(first_inverse_work) {
  cost_factor = deep_inverse_cost;
}

bool DeepInverseSequence::is_untried() const { return levels < untried_inverse_levels; }

std::optional<Fit> DeepInverseSequence::fit_next() {
  std::vector<double> data_weights;
  for (const double factor : weighting_.quantities)
    data_weights.push_back(std::pow(factor / weighting_.constraints, 2));
  if (!training_) {
    train::Model model = deep_model(task_.penalty);
    for (std::size_t q = 0; q < data_weights.size(); ++q)
      model.problem.data[q].weight = data_weights[q];
    training_.emplace(model, 0);
  }
  training_->weigh_data(data_weights);
  const double before = training_->operations(), spent_before = task_.budget.work();
  finished = !training_->advance(levels == 0 ? first_inverse_epochs : inverse_level_epochs,
                                 [&] { return task_.budget.seconds_left() < 0; });
  task_.budget.count(training_->operations() - before);

  Network network = training_->network();
  train::Model equations = network.model;
  equations.problem.data.clear();
  network.model.problem.data = task_.problem.data;
  ConstrainedFit constrained(network.model, network.weights, network.model.shape.all_weights(), {},
                             task_.budget);
  const problem::Points points =
      train::Resampler(equations).draw(0, training_->epoch(), network.weights);
  constrained.set_constraints(std::make_unique<train::Objective>(equations, points));
  constrained.weighting = weighting_;
  constrained.linearise();
  Fit fit{{network, points.size(), diagnose_trained(task_, network).residual},
          true,
          task_.features.unresolved};
  fit.samples = trained_samples(task_.problem.domain);
  fit.attempt.inference = infer(constrained, fit.attempt.residual);

  const double share =
      std::pow(weighting_.constraints * constrained.violation() / constrained.misfit(), 2);
  balance_quantities(constrained);
  weighting_ = constrained.weighting;
  if (share < most_equation_share) weighting_.constraints *= deep_tightening;
  last_work_ = task_.budget.work() - spent_before;
  return fit;
}

}  // namespace reprise::solve
