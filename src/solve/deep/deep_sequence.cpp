#include "solve/deep/deep_sequence.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace reprise::solve {
namespace {

// These constants are empirical.

/// The epochs of a level: of the first from random weights, of one from a head start, and later.
constexpr int first_level_epochs = 1250, resumed_level_epochs = 50, level_epochs = 250;

/// From random weights, the error means little before so many levels.
constexpr int untried_levels = 3;

/// About the work of the first level for each network and unknown, and the factor on all the work.
/// Fixed features come first.
constexpr double first_deep_work = 4e10, deep_cost = 3, resumed_cost = 1e-3;

/// The residual is taken at the points of a layout with so many units.
constexpr double diagnosed_units = 2000;

Layout diagnosed_layout(int dimension) {
  const Layout layout(network::Activation::tanh, dimension);
  expr::Point anisotropy;
  anisotropy.fill(1.0 / dimension);
  return layout.grown(diagnosed_units / layout.units(), anisotropy);
}

}  // namespace

DeepSequence::DeepSequence(Task& task, const ErrorEstimator& estimator)
    : task_(task),
      estimator_(estimator),
      last_work_(first_deep_work * static_cast<double>(networks() * task.problem.unknowns.size())) {
  cost_factor = deep_cost;
}

std::size_t DeepSequence::networks() const {
  return estimator_.reference_error() < task_.tolerance / 2 ? 1 : 2;
}

void DeepSequence::resume_from(const Network& start) {
  trainings_.emplace_back(start);
  is_resumed_ = true;
  cost_factor = resumed_cost;
}

double DeepSequence::next_work() const { return last_work_; }
bool DeepSequence::is_untried() const { return levels < untried_levels; }

Diagnosis diagnose_trained(Task& task, const Network& network) {
  Collocation collocation(network, diagnosed_layout(task.problem.dimension()), task.budget);
  collocation.measure(task.least_sizes);
  return collocation.diagnose();
}

std::vector<std::vector<double>> trained_samples(const problem::Domain& domain) {
  return diagnosed_layout(domain.dimension()).unit_coordinates(domain);
}

std::optional<Fit> DeepSequence::fit_next() {
  while (trainings_.size() < networks()) {
    trainings_.emplace_back(deep_model(task_.trial ? *task_.trial : task_.penalty),
                            std::ssize(trainings_));
  }
  last_work_ = 0;
  std::vector<Attempt> attempts;
  for (DeepTraining& training : trainings_) {
    const int epochs = is_resumed_ && attempts.empty()
                           ? std::clamp(training.epoch(), resumed_level_epochs, level_epochs)
                       : levels == 0 ? first_level_epochs
                                     : level_epochs;
    const double before = training.operations();
    finished |= !training.advance(epochs, [&] { return task_.budget.seconds_left() < 0; });
    last_work_ += training.operations() - before;
    const Network network = training.network();
    attempts.push_back({network, std::size_t(network.model.problem.sample.value().interior),
                        diagnose_trained(task_, network).residual});
  }
  task_.budget.count(last_work_);
  if (is_resumed_ && levels == untried_levels) cost_factor = 1;

  std::ranges::sort(attempts, {}, &Attempt::residual);
  Fit fit{std::move(attempts.front()), false, task_.features.unresolved};
  fit.samples = trained_samples(task_.problem.domain);
  if (attempts.size() > 1) {
    fit.peer = values_of(attempts.back().network, estimator_.points());
    fit.least_error += least_error_for(fit.attempt.residual);
  }
  return fit;
}

}  // namespace reprise::solve
