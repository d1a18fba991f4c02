#include "tune/pilots.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "reprise/base/fingerprint.h"
#include "reprise/expr/calculus.h"
#include "reprise/network/shallow.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/samples.h"
#include "reprise/reference/made_up_data.h"
#include "reprise/solve/reference.h"

namespace reprise::tune {
namespace {

/// Without a reference, a relative residual stands for an error this many times as large.
constexpr double error_per_residual = 10;

/// Far above the seeds of any study that only counts them, so that it can get more later.
constexpr std::int64_t first_pilot_seed = 1'000'000'000;

/// A batch is the same on every processor, however wide its vectors.
constexpr int batch_seeds = 8;

// Empirical: counted operations in a second, by the shallow kernel and otherwise, and the seconds
// that any epoch takes besides.
constexpr double batch_rate = 5e10, usual_rate = 4e10, epoch_overhead = 4e-6;

/// Sines, and the small factorisations of Levenberg-Marquardt, take longer than they count.
constexpr double slow_rate = 2.5e10;

/// So does a trial solution that reads the network on a face for each scattered point.
constexpr double scattered_face_cost = 2;

/// So do derivatives above the second, unless the units are sines, which are slow already.
constexpr double high_order_cost = 1.8;

/// Final errors take about as long as the values at so many points, and setting a trainer up as
/// long as so many final errors.
constexpr double final_points = 20'000, final_points_on_a_line = 2000, measurings_per_setup = 3;

/// A numerical reference counts as this much work for each variable after the first, or on a shape.
constexpr double reference_work = 0.5, shape_reference_work = 6;

bool reads_faces(const problem::Form& form) {
  const auto is_held = [](const expr::Field& field) { return field.site != expr::Site{}; };
  return std::ranges::any_of(form, [&](const expr::Expr& solution) {
    return std::ranges::any_of(expr::fields(solution), is_held);
  });
}

/// The work of one counted operation.
double work_per_operation(const train::Model& model, bool is_batch) {
  const bool has_sines = model.recipe.activation == network::Activation::sin;
  const bool is_slow = has_sines || model.recipe.optimizer.algorithm == optim::Algorithm::lm;
  const auto is_of_high_order = [](const problem::Statement& equation) {
    return problem::total_order(equation.formula) > 2;
  };
  double work = is_batch ? batch_seeds / batch_rate : 1 / (is_slow ? slow_rate : usual_rate);
  if (model.problem.sample && reads_faces(model.form)) work *= scattered_face_cost;
  if (!is_batch && !has_sines && std::ranges::any_of(model.problem.equations, is_of_high_order))
    work *= high_order_cost;
  return work;
}

double relative_residual(train::Model model, const train::Run& run) {
  const problem::Scales scales = automatic_scales(model.problem);
  model.scales.equation = scales.equation;
  model.scales.condition = scales.condition;
  model.recipe.penalty = 1;
  model.problem.data.clear();  // whose noise no network can meet
  train::Objective unseen(model, unseen_points(model.problem));
  // The final grid is finer, and looks into narrow features of the data.
  return std::max(std::sqrt(unseen.evaluate(run.final_weights.data(), nullptr)[0]),
                  run.errors.residual / std::ranges::max(scales.equation));
}

/// The largest relative change of a fitted constant between a run's two kept epochs.
double drift_of_constants(const train::Run& run) {
  const std::size_t count = run.fitted.size() / 2;
  double largest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double before = run.fitted[i], after = run.fitted[count + i];
    if (before != after)
      largest =
          std::max(largest, std::abs(after - before) / std::max(std::abs(before), std::abs(after)));
  }
  return largest;
}

double stand_in_error(const problem::Problem& problem, double residual, const train::Run& run) {
  // Data hold a solution in place, while their noise keeps the residual up.
  return std::max((problem.data.empty() ? error_per_residual : 1) * residual,
                  drift_of_constants(run));
}

}  // namespace

Pilots::Pilots(const study::Study& study, const std::vector<Case>& cases,
               const Candidates& candidates)
    : cases_(cases), candidates_(candidates) {
  std::set<std::int64_t> taken;
  std::ranges::copy_if(study.seeds, std::inserter(taken, taken.end()),
                       [](std::int64_t seed) { return seed >= first_pilot_seed; });
  for (std::int64_t seed = first_pilot_seed; std::ssize(seeds_) < most_seeds; ++seed) {
    if (!taken.contains(seed)) seeds_.push_back(seed);
  }
}

const Pilots::Setup& Pilots::setup_of(const Pilot& pilot) {
  const std::tuple key(pilot.candidate, pilot.case_index, pilot.method);
  if (const auto found = setups_.find(key); found != setups_.end()) return found->second;
  const Case& own = cases_[pilot.case_index];
  const Candidate& candidate = candidates_.all()[pilot.candidate];
  train::Model model = train::make_model(
      study::with_entries(*own.problem, candidate.points.at(candidates_.table_of(*own.problem))),
      study::with_entries(*own.recipe, candidate.recipe), pilot.method);
  const std::uint64_t identity = Fingerprint()
                                     .add(fingerprint(model.problem))
                                     .add(fingerprint(model.recipe, pilot.method))
                                     .value();
  if (has_made_up_data(model.problem)) model = with_data_of(std::move(model), pilot);
  const bool is_batch = !is_inverse(model.problem) && network::is_shallow(model.shape) &&
                        training_mode(model.problem, model.recipe).lanes == train::Lanes::all;
  const double per_operation = work_per_operation(model, is_batch);
  const problem::Points points = training_grid(model.problem);
  const double per_point = train::Objective(model, points).cost().values / double(points.size());
  const double epoch_work = train::epoch_operations(model) * per_operation + epoch_overhead;
  const double measuring_work =
      per_point * per_operation *
      (model.problem.dimension() == 1 ? final_points_on_a_line : final_points);
  Setup setup{std::move(model), identity, is_batch ? batch_seeds : 1, epoch_work, measuring_work};
  return setups_.emplace(key, std::move(setup)).first->second;
}

train::Model Pilots::with_data_of(train::Model model, const Pilot& pilot) {
  model.problem = with_drawn_data(std::move(model.problem), reference_of(pilot.case_index),
                                  seeds_.at(pilot.repeat));
  return model;
}

std::uint64_t Pilots::identity_of(const Pilot& pilot) {
  return Fingerprint().add(setup_of(pilot).identity).add(pilot.repeat).value();
}

double Pilots::work_of(const Pilot& pilot, int epochs) {
  return epochs * setup_of(pilot).epoch_work;
}

const std::map<int, Measurement>& Pilots::history(const Pilot& pilot) {
  return histories_[identity_of(pilot)];
}

const Measurement* Pilots::latest(const Pilot& pilot, int epochs) {
  const std::map<int, Measurement>& known = history(pilot);
  const auto next = known.upper_bound(epochs);
  return next == known.begin() ? nullptr : &std::prev(next)->second;
}

const reference::Reference& Pilots::reference_of(int case_index) {
  const problem::Problem& problem = *cases_[case_index].problem;
  const auto [entry, fresh] = references_.try_emplace(fingerprint(problem));
  if (fresh) {
    entry->second = solve::reference_for_runs(problem);
    if (!reference::is_given(problem))
      work_ += is_box(problem) && problem.dimension() <= problem::max_grid_variables
                   ? reference_work * (problem.dimension() - 1)
                   : shape_reference_work;
  }
  return entry->second;
}

std::vector<train::Run> Pilots::train(const Pilot& pilot, std::vector<train::RunState>& states,
                                      int epochs) {
  const Setup& setup = setup_of(pilot);
  const bool draws_data = has_made_up_data(*cases_[pilot.case_index].problem);
  train::Trainer& trainer = *trainers_.get(draws_data ? identity_of(pilot) : setup.identity, [&] {
    work_ += measurings_per_setup * setup.measuring_work;
    return std::make_unique<train::Trainer>(
        draws_data ? with_data_of(setup.model, pilot) : setup.model,
        reference_of(pilot.case_index));
  });
  for (int index = pilot.repeat * setup.seeds; std::ssize(states) < setup.seeds; ++index) {
    const std::int64_t seed = seeds_.at(index);
    states.push_back({{.weights = random_weights(setup.model, seed), .seed = seed}});
  }
  const int first_epoch = states.front().training.epoch;
  int last_epoch = first_epoch;
  train::Schedule schedule{epochs, {}};
  if (!setup.model.problem.fitted.empty() && first_epoch < epochs)
    schedule.kept = {std::max(first_epoch, epochs / 2), epochs};
  std::vector<train::Run> runs;
  while (runs.size() < states.size()) {
    const auto part = std::span(states).subspan(
        runs.size(), std::min(trainer.lanes(), states.size() - runs.size()));
    const auto observe = [&](int epoch, const auto& state_of) {
      last_epoch = std::max(last_epoch, epoch);
      for (std::size_t lane = 0; epoch == epochs && lane < part.size(); ++lane)
        part[lane] = state_of(lane);
    };
    std::ranges::move(trainer.resume(part, schedule, {}, observe), std::back_inserter(runs));
  }
  work_ += (last_epoch - first_epoch) * setup.epoch_work + setup.measuring_work;
  return runs;
}

const Measurement* Pilots::measure(const Pilot& pilot, int epochs) {
  std::map<int, Measurement>& known = histories_[identity_of(pilot)];
  if (const Measurement* last = latest(pilot, epochs)) {
    if (last->epochs == epochs) return last;
    // A run that has ended stays as it is. In a batch, the worst has then diverged.
    if (last->run.status != train::Status::finished && last->run.status != train::Status::stalled) {
      Measurement& same = known[epochs] = *last;
      same.epochs = epochs;
      return &same;
    }
  }
  std::vector<train::RunState>& states =
      states_.get(identity_of(pilot), [] { return std::vector<train::RunState>(); });
  if (!states.empty() && states.front().training.epoch > epochs) states.clear();
  const int done = states.empty() ? 0 : states.front().training.epoch;
  if (work_ + work_of(pilot, epochs - done) > limit_) return nullptr;

  const bool has_reference = reference_of(pilot.case_index).kind != reference::Kind::none;
  Measurement measured{.epochs = epochs, .errors = {}};
  for (train::Run& run : train(pilot, states, epochs)) {
    double error =
        has_reference ? run.errors.relative_rms : relative_residual(setup_of(pilot).model, run);
    if (std::isnan(error)) error = HUGE_VAL;
    measured.errors.push_back(error);
    if (!has_reference) error = stand_in_error(setup_of(pilot).model.problem, error, run);
    if (error < measured.error) continue;
    measured.error = error;
    measured.run = std::move(run);
  }
  return &(known[epochs] = std::move(measured));
}

const Measurement* Pilots::measure_unless_under(double error, const Pilot& pilot, int epochs) {
  const Measurement* last = latest(pilot, epochs);
  if (last == nullptr || last->error > error) measure(pilot, epochs);
  return latest(pilot, epochs);
}

double Pilots::residual_of(const Pilot& pilot, const Measurement& measured) {
  return relative_residual(setup_of(pilot).model, measured.run);
}

}  // namespace reprise::tune
