#include "reprise/train/trainer.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "reprise/problem/grids.h"
#include "reprise/train/objective.h"
#include "reprise/train/validator.h"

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
    default: return even_grid(model.problem, model.recipe.error_points.count);
  }
}

}  // namespace

struct Trainer::State {
  State(Model given, reference::Reference solution)
      : model(std::move(given)),
        reference(std::move(solution)),
        error_count(reference.kind == reference::Kind::none ? 0 : model.shape.outputs),
        objective(model, training_grid(model.problem), lanes_for(model.recipe),
                  measures_apart(model.recipe) ? std::vector<ResidualTerm>() : errors()),
        validator(model, reference, lanes_for(model.recipe)),
        error_meter(make_error_meter()),
        rms(error_meter
                ? PooledRms(*error_meter, 0, error_count)
                : PooledRms(objective.residuals(), objective.first_measured(), error_count)) {}

  std::optional<Residuals> make_error_meter() const {
    if (!measures_apart(model.recipe) || error_count == 0) return std::nullopt;
    return Residuals(model, errors(), lanes_for(model.recipe));
  }

  std::vector<ResidualTerm> errors() const {
    return error_terms(model, reference, error_points(model));
  }

  /// Trains the runs, one in each lane, from their initial weights. False if stopped.
  bool train(std::span<Run> runs, std::span<const double> step_scales, const Schedule& schedule,
             const std::stop_token& stop);
  void load(std::span<const Run> runs);
  bool note_divergence(std::span<Run> runs);
  void record(std::span<Run> runs, size_t first, size_t end);
  void conclude(std::span<Run> runs);

  Model model;
  reference::Reference reference;
  size_t error_count;
  Objective objective;
  Validator validator;
  std::optional<Residuals> error_meter;  // unless the objective measures the errors on its way
  PooledRms rms;
  simd::Buffer weights;  // as [weight][lane]
};

/// Spare lanes repeat the last run, so that they never take a slower path than it.
void Trainer::State::load(std::span<const Run> runs) {
  const size_t lanes = objective.lanes();
  weights.resize(model.shape.weight_count() * lanes);
  for (size_t i = 0; i < weights.size(); ++i) {
    weights[i] = runs[std::min(i % lanes, runs.size() - 1)].initial_weights.at(i / lanes);
  }
}

/// Returns whether any run is still alive.
bool Trainer::State::note_divergence(std::span<Run> runs) {
  bool alive = false;
  for (size_t lane = 0; lane < runs.size(); ++lane) {
    if (!std::isfinite(objective.loss(lane))) runs[lane].status = Status::diverged;
    alive = alive || runs[lane].status != Status::diverged;
  }
  return alive;
}

/// Writes the present state to the kept epochs [first, end). Diverged runs keep their NaN.
void Trainer::State::record(std::span<Run> runs, size_t first, size_t end) {
  if (error_meter) error_meter->evaluate(weights.data());
  for (size_t lane = 0; lane < runs.size(); ++lane) {
    Run& run = runs[lane];
    if (run.status == Status::diverged) continue;

    for (size_t kept = first; kept < end; ++kept) {
      run.rms[kept] = static_cast<float>(rms(lane));
      run.e_de[kept] = static_cast<float>(objective.e_de(lane));
      run.e_bc[kept] = static_cast<float>(objective.e_bc(lane));
    }
  }
}

void Trainer::State::conclude(std::span<Run> runs) {
  const std::vector<FinalErrors> measured = validator.measure(weights.data());
  for (size_t lane = 0; lane < runs.size(); ++lane) {
    Run& run = runs[lane];
    run.final_weights.assign(model.shape.weight_count(), FinalErrors::unknown);
    if (run.status == Status::diverged) continue;
    for (size_t i = 0; i < run.final_weights.size(); ++i) {
      run.final_weights[i] = weights[i * objective.lanes() + lane];
    }
    run.errors = measured[lane];
    run.errors.training_residual = std::sqrt(objective.e_de(lane));
    run.errors.steepness = std::ranges::max(unit_steepness(model, run.final_weights));
  }
}

bool Trainer::State::train(std::span<Run> runs, std::span<const double> step_scales,
                           const Schedule& schedule, const std::stop_token& stop) {
  load(runs);
  const auto optimizer = make_optimizer(model.recipe.optimizer, objective, weights, step_scales);
  size_t kept = 0;
  for (int epoch = 0; note_divergence(runs); ++epoch) {
    if (stop.stop_requested()) return false;
    if (kept < schedule.kept.size() && schedule.kept[kept] == epoch) {
      record(runs, kept, kept + 1);
      ++kept;
    }
    if (epoch == schedule.epochs) break;
    if (!optimizer->step()) {
      runs.front().status = Status::converged;  // only optimisers of one lane can stop early
      objective.evaluate(weights.data(), nullptr);
      record(runs, kept, schedule.kept.size());
      break;
    }
  }
  conclude(runs);
  return true;
}

Trainer::Trainer(Model model, reference::Reference reference)
    : state_(std::make_unique<State>(std::move(model), std::move(reference))) {}

Trainer::~Trainer() = default;

const Model& Trainer::model() const { return state_->model; }

std::vector<Run> Trainer::train(std::span<const network::Weights> starts, const Schedule& schedule,
                                const std::stop_token& stop, std::span<const double> step_scales) {
  Run blank;
  blank.rms = blank.e_de = blank.e_bc = std::vector<float>(schedule.kept.size(), NAN);
  blank.reference = state_->reference.kind;
  blank.reference_error = state_->reference.error;
  std::vector<Run> runs(starts.size(), blank);
  for (size_t i = 0; i < runs.size(); ++i) runs[i].initial_weights = starts[i];

  const size_t lanes = state_->objective.lanes();
  for (size_t first = 0; first < runs.size(); first += lanes) {
    const size_t count = std::min(lanes, runs.size() - first);
    const auto scales = step_scales.empty() ? step_scales : step_scales.subspan(first, count);
    if (!state_->train(std::span(runs).subspan(first, count), scales, schedule, stop)) return {};
  }
  return runs;
}

double epoch_operations(const Model& model) {
  Objective objective(model, training_grid(model.problem));
  const Operations loss = objective.residuals().operations();
  const auto weights = static_cast<double>(model.shape.weight_count());
  const optim::Settings& optimizer = model.recipe.optimizer;
  if (optimizer.algorithm == optim::Algorithm::lm) {
    const auto rows = static_cast<double>(objective.rows());
    const double side = std::min(rows, weights);
    return loss.jacobian + loss.values + rows * weights * side + side * side * side / 3;
  }
  const double per_weight =
      optimizer.algorithm == optim::Algorithm::lbfgs ? 8 * optimizer.history : 10;
  return loss.gradient + per_weight * weights;
}

}  // namespace reprise::train
