#include "timing.h"

#include <algorithm>
#include <ctime>
#include <stop_token>

#include "proxy.h"
#include "reprise/problem/grids.h"
#include "reprise/reuse/basis.h"
#include "reprise/reuse/evolution.h"
#include "reprise/train/basis.h"
#include "reprise/train/training.h"

namespace reprise::campaign {
namespace {

/// How long a model is trained. An optimiser that can converge gets the time to show it.
constexpr double pilot_seconds = 0.002, converging_pilot_seconds = 0.05;

/// Bounds on a proxy, which keep its epoch to a few milliseconds.
constexpr double proxy_weights = 20'000, dense_proxy_weights = 1'000, proxy_weights_at_points = 4e6;
constexpr double proxy_points = 4'096;

train::Model narrowed(const train::Model& model) {
  const double most = traits_of(model.recipe.optimizer).dense ? dense_proxy_weights : proxy_weights;
  train::Model proxy = model;
  while (double(proxy.shape.weight_count()) > most) {
    std::vector<int> hidden = proxy.shape.hidden;
    int& widest = *std::ranges::max_element(hidden);
    if (widest == 1) break;
    widest = widest * 3 / 4;
    proxy = with_layers(std::move(proxy), hidden);
  }
  return proxy;
}

/// How many times as much an epoch costs with so many times the points and the weights.
double epoch_ratio(const optim::Settings& optimizer, const optim::LossCost& cost, double points,
                   double weights) {
  const double both = points * weights;
  const optim::LossCost full{cost.rows * points, cost.weights * weights, cost.values * both,
                             cost.gradient * both, cost.jacobian * both};
  const auto operations = traits_of(optimizer).step_operations;
  return operations(optimizer, full) / operations(optimizer, cost);
}

/// Trains the proxy, and gives the weights that it reached.
network::Weights time_epochs(const train::Model& proxy, const optim::Settings& optimizer,
                             train::Objective& objective, Timing& timing) {
  const double budget = traits_of(optimizer).elementwise ? pilot_seconds : converging_pilot_seconds;
  train::Training training(objective, optimizer,
                           std::array{train::TrainingState{random_weights(proxy.shape, 0)}});
  const double began = processor_seconds();
  for (bool moving = true; moving && training.epoch() < std::max(optimizer.epochs, 1) &&
                           processor_seconds() - began < budget;) {
    // The clock costs as much as a short epoch, so it is read after ever more of them.
    for (int count = training.epoch() / 2; count >= 0 && moving; --count)
      moving = training.advance() == optim::StepResult::moved;
    if (!moving) timing.converges_after = training.epoch();
  }
  timing.epoch = (processor_seconds() - began) / training.epoch();
  return training.weights(0);
}

double time_evolution(const train::Model& proxy, const network::Weights& trained,
                      std::size_t members) {
  // A generation is tested on four members, however many there are.
  constexpr std::size_t tested_on = 4, founders = 7;
  const std::vector<const train::Model*> panel(std::min(members, tested_on), &proxy);
  std::stop_source stop;
  double done = 0;
  const double began = processor_seconds();
  reuse::evolve(panel, std::vector<reuse::SourceWeights>(founders, trained), 0, 0, 0,
                stop.get_token(), {}, [&](double fraction, const reuse::EvolutionState&) {
                  done = fraction;
                  if (processor_seconds() - began > converging_pilot_seconds) stop.request_stop();
                });
  return (processor_seconds() - began) / done;
}

/// Turns the timing of a network into that of a basis of so many, for `more` times the proxy's
/// points. Every seed has a model of its own, and its errors take each member's values.
void time_basis(const train::Model& proxy, const network::Weights& trained, std::size_t members,
                double more, Timing& timing) {
  constexpr std::size_t most_members = 30;
  const std::vector<reuse::SourceWeights> sources(std::min(members, most_members), trained);
  const double larger = more * double(members + 1) / double(sources.size() + 1);
  const train::Model model = train::with_basis(proxy, train::basis_of(proxy.shape, sources));
  train::Objective objective(model, training_grid(model.problem));
  const double measuring = (timing.kept_epoch + timing.final_errors) / timing.lanes;
  timing.start[std::size_t(reuse::Reuse::basis)] =
      timing.set_up + double(members) * measuring +
      larger * seconds_of([&] { reuse::start_basis(model); });
  timing.set_up = timing.final_errors = 0;
  timing.lanes = 1;
  const optim::Settings& optimizer = model.recipe.optimizer;
  time_epochs(model, stages_of(optimizer).front(), objective, timing);
  timing.epoch *= larger;
  timing.kept_epoch = timing.epoch / 3;
  if (!optimizer.stages.empty()) timing.converges_after = optimizer.stages.front().epochs;
}

/// A part that has been built on fewer points.
struct ThinnedPart {
  std::unique_ptr<train::Residuals> residuals;
  double points = 0;
  double compiling = 0, per_point = 0;  // the seconds that building it took

  double set_up(const GridCounts& full) const { return compiling + per_point * count_of(full); }
};

ThinnedPart build_thinned(const train::Model& proxy, Part part, double most_points) {
  const GridCounts full = grid_of(proxy, part), grid = thinned(full, most_points);
  ThinnedPart built{nullptr, count_of(grid)};
  const double seconds = seconds_of([&] { built.residuals = build(proxy, part, grid); });
  // A long form takes seconds to compile, which hides what its few points take.
  constexpr double compiling_share = 0.9;
  built.compiling =
      grid == full ? 0
      : has_long_form(proxy)
          ? compiling_share * seconds
          : std::min(seconds, seconds_of([&] { build(proxy, part, smallest_grid(proxy)); }));
  built.per_point = (seconds - built.compiling) / built.points;
  return built;
}

}  // namespace

double processor_seconds() { return double(std::clock()) / CLOCKS_PER_SEC; }

double seconds_of(const std::function<void()>& work) {
  const double began = processor_seconds();
  work();
  return processor_seconds() - began;
}

Timing time_group(const study::Study& study, const Group& group) {
  Timing timing;
  train::Model model;
  timing.set_up = seconds_of([&] { model = model_of(study, *group.first); });
  train::Model proxy = narrowed(model);
  const auto weights = double(proxy.shape.weight_count());
  const double wider = double(model.shape.weight_count()) / weights;
  const double most_points =
      has_long_form(model) ? 0 : std::min(proxy_points, proxy_weights_at_points / weights);

  const ThinnedPart loss = build_thinned(proxy, Part::loss, most_points);
  timing.set_up += 2 * loss.set_up(model.problem.points);  // once more, to count its operations
  for (const auto& [part, seconds] :
       {std::pair(Part::curve, &timing.kept_epoch), {Part::final_errors, &timing.final_errors}}) {
    const bool like_loss = measured_as(model, part) == Part::loss;
    const ThinnedPart own = like_loss ? ThinnedPart() : build_thinned(proxy, part, most_points);
    const ThinnedPart& built = like_loss ? loss : own;
    const GridCounts full = grid_of(model, part);
    const auto evaluate = [&, which = part] { evaluate_once(proxy, which, *built.residuals); };
    *seconds = std::min(seconds_of(evaluate), seconds_of(evaluate)) * wider * count_of(full) /
               built.points;
    timing.set_up += built.set_up(full);
  }

  auto& objective = dynamic_cast<train::Objective&>(*loss.residuals);
  const double more = count_of(model.problem.points) / loss.points;
  const double draw_seconds = loss.set_up(model.problem.points);
  proxy.problem.points = thinned(model.problem.points, most_points);
  if (proxy.problem.sample) proxy.problem.sample->interior = int(count_of(proxy.problem.points));
  timing.lanes = double(objective.lanes());
  const optim::Settings& optimizer = model.recipe.optimizer;
  network::Weights trained;
  double mean_epoch = 0;
  for (const optim::Settings& stage : stages_of(optimizer)) {
    trained = time_epochs(proxy, stage, objective, timing);
    mean_epoch += timing.epoch * epoch_ratio(stage, objective.cost(), more, wider) *
                  std::max(stage.epochs, 1) / std::max(optimizer.epochs, 1);
  }
  const double ratio = epoch_ratio(optimizer, objective.cost(), more, wider);
  const int interval = model.problem.sample ? model.problem.sample->every : 0;
  timing.epoch = mean_epoch + (interval > 0 ? draw_seconds / interval : 0);
  if (wider > 1 || interval > 0 || !optimizer.stages.empty())
    timing.converges_after = study::limits::epochs;

  reuse::Starter starter(proxy);
  for (const auto& [way, count] : group.sources) {
    const std::vector<reuse::SourceWeights> sources(std::min<std::size_t>(count, 100), trained);
    if (way == reuse::Reuse::basis) {
      time_basis(proxy, trained, count, more, timing);
      continue;
    }
    const auto start = [&, which = way] { starter.start(which, 0, sources); };
    timing.start[std::size_t(way)] = std::min(seconds_of(start), seconds_of(start)) * more * wider;
  }
  if (group.members > 0)
    timing.evolution_round = time_evolution(proxy, trained, group.members) * ratio;
  return timing;
}

}  // namespace reprise::campaign
