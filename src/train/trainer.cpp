#include "reprise/train/trainer.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "reprise/problem/grids.h"
#include "reprise/problem/inverse.h"
#include "reprise/train/validator.h"
#include "train/fault_finder.h"
#include "train/stall.h"

namespace reprise::train {
namespace {

using std::size_t;

bool measures_apart(const Recipe& recipe) {
  return recipe.error_points.kind != ErrorPoints::Kind::training;
}

problem::Points error_points(const Model& model) {
  switch (model.recipe.error_points.kind) {
    case ErrorPoints::Kind::midpoints: return cell_centres(model.problem);
    case ErrorPoints::Kind::training: return training_grid(model.problem);
    default:
      const int count = model.recipe.error_points.count;
      return has_whole_grid(model.problem) ? even_grid(model.problem, count)
                                           : model.problem.domain.scattered(count);
  }
}

/// Cuts a run's curves to a length, or fills them up with NaN.
Run with_curves_of(size_t length, const problem::Problem& problem, Run run) {
  for (std::vector<float>* curve : {&run.rms, &run.e_de, &run.e_bc}) curve->resize(length, NAN);
  run.e_data.resize(is_inverse(problem) ? length : 0, NAN);
  run.fitted.resize(length * problem.fitted.size(), NAN);
  return run;
}

}  // namespace

struct Trainer::State {
  State(Model given, reference::Reference solution)
      : model(std::move(given)),
        reference(std::move(solution)),
        error_count(reference.kind == reference::Kind::none ? 0 : model.form.size()),
        objective(model, training_grid(model.problem), training_mode(model.problem, model.recipe),
                  measures_apart(model.recipe) ? std::vector<ResidualTerm>() : errors()),
        validator(model, reference, training_mode(model.problem, model.recipe).lanes),
        error_meter(make_error_meter()),
        rms(error_meter ? PooledRms(*error_meter, 0, error_count)
                        : PooledRms(objective, objective.first_measured(), error_count)) {
    if (!Resampler::is_needed(model.problem)) return;
    resampler.emplace(model, [this](const problem::Points& points) {
      return measures_apart(model.recipe) ? std::vector<ResidualTerm>()
                                          : error_terms(model, reference, points);
    });
  }

  std::optional<Residuals> make_error_meter() const {
    if (!measures_apart(model.recipe) || error_count == 0) return std::nullopt;
    return Residuals(model, errors(), training_mode(model.problem, model.recipe));
  }

  std::vector<ResidualTerm> errors() const {
    return error_terms(model, reference, error_points(model));
  }

  /// Trains the runs, one in each lane. False if stopped.
  bool train(std::span<Run> runs, Training training, const Schedule& schedule,
             const std::stop_token& stop, const EpochObserver& observe);
  bool note_divergence(std::span<Run> runs, const Training& training);
  void record(std::span<Run> runs, const Training& training, size_t first, size_t end);
  void conclude(std::span<Run> runs, const Training& training);

  Model model;
  reference::Reference reference;
  size_t error_count;
  Objective objective;
  Validator validator;
  std::optional<Residuals> error_meter;  // unless the objective measures the errors on its way
  PooledRms rms;
  std::optional<Resampler> resampler;
  FaultFinder find_fault{model};
};

/// Returns whether any run is still alive.
bool Trainer::State::note_divergence(std::span<Run> runs, const Training& training) {
  bool alive = false;
  for (size_t lane = 0; lane < runs.size(); ++lane) {
    if (!std::isfinite(training.objective().loss(lane)) && runs[lane].status != Status::diverged) {
      runs[lane].status = Status::diverged;
      // A gradient that is not finite leaves no weights to examine, and mostly does so at once.
      const network::Weights weights = training.weights(lane);
      const bool lost = std::ranges::any_of(weights, [](double w) { return std::isnan(w); });
      runs[lane].fault = find_fault(lost ? runs[lane].initial_weights : weights);
    }
    alive = alive || runs[lane].status != Status::diverged;
  }
  return alive;
}

/// Writes the present state to the kept epochs [first, end). Diverged runs keep their NaN.
void Trainer::State::record(std::span<Run> runs, const Training& training, size_t first,
                            size_t end) {
  const Objective& present = training.objective();
  if (error_meter) {
    error_meter->evaluate(training.all_weights(), nullptr);
  } else if (resampler) {
    rms = PooledRms(present, present.first_measured(), error_count);
  }
  for (size_t lane = 0; lane < runs.size(); ++lane) {
    Run& run = runs[lane];
    if (run.status == Status::diverged) continue;
    const std::vector<double> fitted = run.fitted.empty()
                                           ? std::vector<double>()
                                           : fitted_values(model.problem, training.weights(lane));
    for (size_t kept = first; kept < end; ++kept) {
      run.rms[kept] = static_cast<float>(rms(lane));
      run.e_de[kept] = static_cast<float>(present.e_de(lane));
      run.e_bc[kept] = static_cast<float>(present.e_bc(lane));
      if (!run.e_data.empty()) run.e_data[kept] = static_cast<float>(present.e_data());
      for (size_t j = 0; j < fitted.size(); ++j)
        run.fitted[kept * fitted.size() + j] = static_cast<float>(fitted[j]);
    }
  }
}

void Trainer::State::conclude(std::span<Run> runs, const Training& training) {
  const std::vector<FinalErrors> measured = validator.measure(training.all_weights());
  simd::Buffer gradient(simd::round_up(model.shape.weight_count() * objective.lanes()));
  training.objective().evaluate(training.all_weights(), gradient.data());
  for (size_t lane = 0; lane < runs.size(); ++lane) {
    Run& run = runs[lane];
    run.final_weights.assign(model.shape.weight_count(), FinalErrors::unknown);
    if (run.status == Status::diverged) continue;
    run.final_weights = training.weights(lane);
    for (size_t i = 0; i < run.final_weights.size(); ++i) {
      if (!std::isfinite(gradient[i * objective.lanes() + lane])) run.status = Status::no_gradient;
    }
    if (run.status == Status::no_gradient) run.fault = find_fault(run.final_weights);
    run.errors = measured[lane];
    run.errors.training_residual = std::sqrt(training.objective().e_de(lane));
    if (model.recipe.precision != network::Precision::float64) {
      Objective exact(model, resampler ? training.drawn_points() : training_grid(model.problem));
      if (has_stalled(training.objective(), exact, stages_of(model.recipe.optimizer).back(),
                      run.final_weights, run.status == Status::converged) &&
          run.status != Status::no_gradient) {
        run.status = Status::stalled;
      }
      run.errors.training_residual = std::sqrt(exact.e_de());
    }
    if (!model.basis)
      run.errors.steepness = std::ranges::max(unit_steepness(model, run.final_weights));
  }
}

bool Trainer::State::train(std::span<Run> runs, Training training, const Schedule& schedule,
                           const std::stop_token& stop, const EpochObserver& observe) {
  size_t kept = std::ranges::lower_bound(schedule.kept, training.epoch()) - schedule.kept.begin();
  const std::function state_of = [&](size_t lane) {
    return RunState{training.save(lane), with_curves_of(kept, model.problem, runs[lane])};
  };
  while (note_divergence(runs, training)) {
    const bool stopped = stop.stop_requested();
    if (observe) observe(training.epoch(), state_of);
    if (stopped) return false;
    if (kept < schedule.kept.size() && schedule.kept[kept] == training.epoch()) {
      record(runs, training, kept, kept + 1);
      ++kept;
    }
    if (training.epoch() == schedule.epochs) break;
    if (const optim::StepResult step = training.advance(); step != optim::StepResult::moved) {
      runs.front().status =
          step == optim::StepResult::no_gradient ? Status::no_gradient : Status::converged;
      record(runs, training, kept, schedule.kept.size());
      break;
    }
  }
  conclude(runs, training);
  return true;
}

Trainer::Trainer(Model model, reference::Reference reference)
    : state_(std::make_unique<State>(std::move(model), std::move(reference))) {}

Trainer::~Trainer() = default;

const Model& Trainer::model() const { return state_->model; }

std::vector<Run> Trainer::train(std::span<const network::Weights> starts, const Schedule& schedule,
                                const std::stop_token& stop) {
  std::vector<Run> runs;
  for (size_t first = 0; first < starts.size(); first += lanes()) {
    std::vector<RunState> states;
    for (size_t i = first; i < std::min(first + lanes(), starts.size()); ++i) {
      states.push_back({{.weights = starts[i], .seed = static_cast<std::int64_t>(i)}});
    }
    std::vector<Run> trained = resume(states, schedule, stop);
    if (trained.empty()) return {};
    std::ranges::move(trained, std::back_inserter(runs));
  }
  return runs;
}

size_t Trainer::lanes() const { return state_->objective.lanes(); }

std::vector<Run> Trainer::resume(std::span<const RunState> states, const Schedule& schedule,
                                 const std::stop_token& stop, const EpochObserver& observe) {
  std::vector<Run> runs;
  std::vector<TrainingState> trainings;
  runs.reserve(states.size());
  trainings.reserve(states.size());
  for (const RunState& state : states) {
    Run& run = runs.emplace_back(with_curves_of(schedule.kept.size(), model().problem, state.run));
    if (state.training.epoch == 0) run.initial_weights = state.training.weights;
    run.reference = state_->reference.kind;
    run.reference_error = state_->reference.error;
    trainings.push_back(state.training);
  }
  Training training(state_->objective, model().recipe.optimizer, trainings,
                    state_->resampler ? &*state_->resampler : nullptr);
  trainings.clear();
  if (!state_->train(runs, std::move(training), schedule, stop, observe)) runs.clear();
  return runs;
}

EpochCosts epoch_costs(const Model& model) {
  const Objective objective(model, training_grid(model.problem));
  const auto operations = [&](const optim::Settings& optimizer) {
    return traits_of(optimizer).step_operations(optimizer, objective.training_cost()) +
           resampling_operations(model.problem, objective.cost());
  };
  EpochCosts costs{.mean = operations(model.recipe.optimizer)};
  for (int first = 0; const optim::Settings& stage : model.recipe.optimizer.stages)
    costs.stages.push_back({std::exchange(first, first + stage.epochs), operations(stage)});
  return costs;
}

}  // namespace reprise::train
