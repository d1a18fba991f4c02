#include "reprise/campaign/worker.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>

#include "reprise/base/fingerprint.h"
#include "reprise/base/lru_cache.h"
#include "reprise/campaign/estimate.h"
#include "reprise/problem/inverse.h"
#include "reprise/reference/made_up_data.h"
#include "reprise/reuse/basis.h"
#include "reprise/solve/reference.h"
#include "reprise/train/basis.h"
#include "reprise/train/plain_network.h"
#include "saved_state.h"

namespace reprise::campaign {
namespace {

using Clock = std::chrono::steady_clock;

/// A rank seldom comes back to a problem after so many others.
constexpr std::size_t cached_references = 256;

double seconds_since(Clock::time_point began) {
  return std::chrono::duration<double>(Clock::now() - began).count();
}

/// All that is worth keeping from one task of a model to the next.
struct ModelContext {
  ModelContext(train::Model model, const reference::Reference& reference)
      : facts(store::facts_of(model, reference.kind, reference.error)),
        trainer(std::move(model), reference),
        starter(trainer.model()) {}

  store::ModelFacts facts;
  train::Trainer trainer;
  reuse::Starter starter;
};

std::vector<reuse::SourceWeights> weights_of(const RunSpec& spec) {
  std::vector<reuse::SourceWeights> sources;
  for (const RunSpec::Source& source : spec.sources) sources.emplace_back(source.weights);
  return sources;
}

/// A champion's record holds its unfitness as a residual, and the cost of its round as set-up.
double evolution_cost(const RunSpec& spec) {
  double epochs = spec.sources.front().outcome.library_epochs;
  for (const RunSpec::Source& champion : spec.sources) epochs += champion.outcome.setup_epochs;
  return epochs;
}

std::size_t fittest(const RunSpec& spec) {
  const auto unfitness = [](const RunSpec::Source& champion) {
    const double value = champion.outcome.errors.residual;
    return std::isnan(value) ? HUGE_VAL : value;
  };
  return std::ranges::min_element(spec.sources, {}, unfitness) - spec.sources.begin();
}

class Worker {
 public:
  explicit Worker(study::Study study) : study_(std::move(study)) {}

  store::Bytes work(const Task& task, farm::TaskMonitor& monitor) {
    try {
      return task.members.empty() ? train(task, monitor) : evolve(task, monitor);
    } catch (const std::bad_alloc&) {
      const study::Kind& kind = task.runs.front().kind;
      throw std::runtime_error(fmt::format("out of memory for {}\n  {}", describe(study_, kind),
                                           keys_to_lower(study_, kind)));
    }
  }

 private:
  train::Model make_model(const study::Kind& kind, int problem) const {
    const study::Setting& setting = study_.settings[kind.setting];
    return train::make_model(setting.problems[problem], recipe_of(study_, kind), kind.method);
  }

  /// A large model is never held beside another, so that a rank needs the memory of only one.
  void make_room_for(const study::Kind& kind) {
    if (std::exchange(holds_large_, is_large(study_, kind)) || holds_large_) contexts_.clear();
  }

  const reference::Reference& reference_of(const study::Kind& kind, const std::stop_token& stop) {
    const problem::Problem& problem = target_of(study_, kind);
    return references_.get(fingerprint(problem),
                           [&] { return solve::reference_for_runs(problem, stop); });
  }

  ModelContext& context_for(const Task& task, const std::stop_token& stop) {
    return *contexts_.get(task.model, [&] {
      const study::Kind& kind = task.runs.front().kind;
      make_room_for(kind);
      const reference::Reference& reference = reference_of(kind, stop);
      return std::make_unique<ModelContext>(make_model(kind, kind.target), reference);
    });
  }

  /// Whether the members' values serve more than this target, if its block has more.
  bool is_shared(const study::Kind& kind) const {
    const study::Problems& problems = study_.settings[kind.setting].problems;
    const std::vector<int>& targets = study_.transfers[kind.block].targets;
    return targets.size() == 1 || std::ranges::any_of(targets, [&](int other) {
             return other != kind.target &&
                    reuse::share_values(problems[other], problems[kind.target]);
           });
  }

  /// The sources' weights, as the target's model has them.
  std::vector<network::Weights> offered(const train::Model& model, const RunSpec& spec) const {
    std::vector<network::Weights> own;
    for (const reuse::SourceWeights weights : weights_of(spec)) {
      own.push_back(takes_plain_networks(study_, spec.kind) ? scaled_weights(model, weights)
                                                            : adopted_weights(model, weights));
    }
    return own;
  }

  /// Each seed has a basis, and so a model, of its own. A run that has not begun is fitted.
  std::unique_ptr<ModelContext> basis_context(const RunSpec& spec, train::TrainingState& training,
                                              store::Outcome& outcome,
                                              const std::stop_token& stop) {
    const study::Kind& kind = spec.kind;
    make_room_for(kind);
    train::Model scratch = make_model(kind, kind.target);
    Fingerprint sources;
    sources.add(train::fingerprint(study_.settings[kind.setting].recipe, {}));
    const std::vector<network::Weights> own = offered(scratch, spec);
    const std::vector<reuse::SourceWeights> members(own.begin(), own.end());
    for (const reuse::SourceWeights weights : members)
      sources.add(checksum(std::as_bytes(weights)));
    train::Model model = train::with_basis(scratch, bases_.get(sources.value(), [&] {
      return train::basis_of(scratch.shape, members);
    }));
    if (training.weights.empty()) {
      auto [start, member_operations] = reuse::start_basis(model);
      outcome.setup_epochs = start.setup_epochs;
      outcome.step_scale = start.step_scale;
      scratch.recipe = study_.settings[kind.setting].recipe;
      if (is_shared(kind)) {
        outcome.library_epochs = member_operations / train::epoch_operations(scratch);
      } else {
        outcome.setup_epochs += member_operations / train::epoch_operations(model);
      }
      training = {.weights = std::move(start.weights), .step_scale = start.step_scale};
    }
    model.recipe.optimizer = reuse::with_scaled_rates(model.recipe.optimizer, outcome.step_scale);
    return std::make_unique<ModelContext>(std::move(model), reference_of(kind, stop));
  }

  /// Each seed has data or output biases, and so a model, of its own.
  std::unique_ptr<ModelContext> seed_context(const RunSpec& spec, const std::stop_token& stop) {
    make_room_for(spec.kind);
    const reference::Reference& reference = reference_of(spec.kind, stop);
    if (stop.stop_requested()) return nullptr;
    train::Model model = make_model(spec.kind, spec.kind.target);
    if (has_made_up_data(model.problem))
      model.problem = with_drawn_data(std::move(model.problem), reference, spec.seed);
    if (!keeps_output_biases(study_, spec.kind))
      return std::make_unique<ModelContext>(std::move(model), reference);
    auto context = std::make_unique<ModelContext>(
        with_output_biases(model, spec.sources[0].weights), reference);
    context->facts = store::facts_of(model, reference.kind, reference.error);  // which seeds share
    return context;
  }

  train::TrainingState begin(ModelContext& context, const RunSpec& spec,
                             store::Outcome& outcome) const {
    const std::vector<network::Weights> adopted = offered(context.trainer.model(), spec);
    std::vector<reuse::SourceWeights> sources(adopted.begin(), adopted.end());
    const bool evolved = spec.kind.reuse == reuse::Reuse::evolve && !spec.kind.is_control();
    if (evolved) sources = {sources[fittest(spec)]};
    reuse::Start start = context.starter.start(spec.kind.reuse, spec.seed, sources);
    outcome.choice = evolved && start.source >= 0 ? int(fittest(spec)) : start.source;
    outcome.setup_epochs = start.setup_epochs;
    outcome.step_scale = start.step_scale;
    outcome.library_epochs = evolved ? evolution_cost(spec) : 0;
    return {.weights = std::move(start.weights), .step_scale = start.step_scale, .seed = spec.seed};
  }

  /// Trains the runs from `first` on that can go side by side. Gives none if it is stopped.
  std::vector<train::Run> train_lanes(ModelContext& context, const Task& task, TaskState& state,
                                      std::size_t first, Clock::time_point began,
                                      farm::TaskMonitor& monitor) const {
    const study::Kind& kind = task.runs.front().kind;
    const std::size_t count = task.runs.size();
    const auto done = [&](std::size_t runs, int epoch) {
      return (double(first) + double(runs) * fraction_done(epoch, kind)) / double(count);
    };
    std::size_t lanes = 0;
    for (std::size_t i = first; i < std::min(count, first + context.trainer.lanes()); ++i) {
      if (monitor.stop().stop_requested()) return {};
      train::TrainingState& training = state.runs[i].training;
      // Runs from checkpoints may be at different epochs.
      if (training.epoch != state.runs[first].training.epoch) break;
      ++lanes;
      if (!training.weights.empty()) continue;
      training = begin(context, task.runs[i], state.outcomes[i]);
      monitor.update(done(lanes, 0), [&] { return save(task, state, seconds_since(began)); });
    }
    const auto observe = [&](int epoch, const auto& state_of) {
      monitor.update(done(lanes, epoch), [&] {
        for (std::size_t lane = 0; lane < lanes; ++lane) state.runs[first + lane] = state_of(lane);
        return save(task, state, seconds_since(began));
      });
    };
    const train::Schedule no_curves{kind.epochs, {}};
    return context.trainer.resume(std::span(state.runs).subspan(first, lanes),
                                  has_curves(study_, kind) ? study_.schedule : no_curves,
                                  monitor.stop(), observe);
  }

  store::Bytes train(const Task& task, farm::TaskMonitor& monitor) {
    const study::Kind& kind = task.runs.front().kind;
    const bool has_basis = kind.reuse == reuse::Reuse::basis;
    const bool differs_by_seed =
        has_basis || has_made_up_data(target_of(study_, kind)) || keeps_output_biases(study_, kind);
    std::unique_ptr<ModelContext> of_run;
    ModelContext* context = differs_by_seed ? nullptr : &context_for(task, monitor.stop());
    const Clock::time_point began = Clock::now();
    const std::size_t count = task.runs.size();
    TaskState state = restore_runs(task);
    std::vector<train::Run> trained;
    while (trained.size() < count) {
      const std::size_t first = trained.size();
      if (differs_by_seed) {
        of_run.reset();  // first, so that two are never held
        of_run = has_basis ? basis_context(task.runs[first], state.runs[first].training,
                                           state.outcomes[first], monitor.stop())
                           : seed_context(task.runs[first], monitor.stop());
        if (!of_run) return {};
        context = of_run.get();
      }
      std::ranges::move(train_lanes(*context, task, state, first, began, monitor),
                        std::back_inserter(trained));
      if (trained.size() == first) return {};
    }

    store::BatchBuilder batch({task.model, context->facts, seconds_since(began)},
                              count * store::layout_of(study_, kind).offset_of(store::part_count));
    for (std::size_t i = 0; i < count; ++i)
      batch.add({task.runs[i].kind.identity, task.runs[i].seed, 0, 0, state.outcomes[i]},
                trained[i]);
    return std::move(batch).seal();
  }

  store::Bytes evolve(const Task& task, farm::TaskMonitor& monitor) {
    const Clock::time_point began = Clock::now();
    const RunSpec& spec = task.runs.front();
    make_room_for(spec.kind);
    std::vector<const train::Model*> members;
    if (members_key_ != std::tuple(spec.kind.setting, spec.kind.method, task.members)) {
      members_.clear();
      for (const int member : task.members) members_.push_back(make_model(spec.kind, member));
      members_key_ = {spec.kind.setting, spec.kind.method, task.members};
    }
    for (const train::Model& member : members_) members.push_back(&member);
    const int round = spec.kind.stage / reuse::evolution_islands;
    const auto observe = [&](double done, const reuse::EvolutionState& state) {
      monitor.update(done, [&] { return save(task, state, done, seconds_since(began)); });
    };
    const auto champion = reuse::evolve(members, weights_of(spec), spec.seed, round,
                                        spec.kind.stage % reuse::evolution_islands, monitor.stop(),
                                        restore_evolution(task), observe);
    if (!champion) return {};
    store::RecordHead head{spec.kind.identity, spec.seed, 0, 0, {}};
    head.outcome.setup_epochs = champion->epochs;
    head.outcome.library_epochs = round == 0 ? 0 : evolution_cost(spec);
    head.outcome.errors.residual = champion->unfitness;
    store::BatchBuilder batch({task.model, {}});
    const store::ByteView weights = std::as_bytes(std::span(champion->weights));
    batch.add(head, {weights, weights});
    return std::move(batch).seal();
  }

  study::Study study_;
  LruCache<reference::Reference> references_{cached_references};
  LruCache<std::unique_ptr<ModelContext>> contexts_{cached_models};
  LruCache<train::Basis> bases_{std::min(study_.seeds.size(), cached_bases)};
  bool holds_large_ = false;
  std::tuple<int, problem::Method, std::vector<int>> members_key_;
  std::vector<train::Model> members_;
};

}  // namespace

farm::Work make_worker(study::Study study) {
  return [worker = std::make_shared<Worker>(std::move(study))](store::ByteView task,
                                                               farm::TaskMonitor& monitor) {
    return worker->work(unpack_task(task), monitor);
  };
}

}  // namespace reprise::campaign
