#include "reprise/campaign/worker.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <list>
#include <memory>

#include "reprise/campaign/task.h"
#include "reprise/reuse/evolution.h"
#include "reprise/train/trainer.h"

namespace reprise::campaign {
namespace {

using Clock = std::chrono::steady_clock;

/// Keeps the values that were used last.
template <typename Value>
class Cache {
 public:
  explicit Cache(std::size_t capacity) : capacity_(capacity) {}

  template <typename Make>
  Value& get(std::uint64_t key, const Make& make) {
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      if (entries_.size() == capacity_) entries_.pop_back();
      entries_.emplace_front(key, make());
    }
    return entries_.front().second;
  }

 private:
  using Entry = std::pair<std::uint64_t, Value>;
  std::size_t capacity_;
  std::list<Entry> entries_;
};

/// All that is worth keeping from one task of a model to the next.
struct Bench {
  Bench(train::Model model, const reference::Reference& reference)
      : facts{model.scales, reference.kind, reference.error, train::epoch_operations(model)},
        trainer(std::move(model), reference),
        starter(trainer.model()) {}

  store::ModelFacts facts;
  train::Trainer trainer;
  reuse::Starter starter;
};

std::vector<reuse::SourceWeights> weights_of(const Job& job) {
  std::vector<reuse::SourceWeights> offers;
  for (const Job::Source& offer : job.sources) offers.emplace_back(offer.weights);
  return offers;
}

/// A champion's record holds its unfitness as a residual, and the cost of its round as set-up.
double evolution_cost(const Job& job) {
  double epochs = job.sources.front().outcome.library_epochs;
  for (const Job::Source& champion : job.sources) epochs += champion.outcome.setup_epochs;
  return epochs;
}

std::size_t fittest(const Job& job) {
  const auto unfitness = [](const Job::Source& champion) {
    const double value = champion.outcome.errors.residual;
    return std::isnan(value) ? HUGE_VAL : value;
  };
  return std::ranges::min_element(job.sources, {}, unfitness) - job.sources.begin();
}

class Worker {
 public:
  explicit Worker(study::Study study) : study_(std::move(study)) {}

  store::Bytes work(const Task& task, const std::stop_token& stop) {
    return task.members.empty() ? train(task, stop) : evolve(task, stop);
  }

 private:
  train::Model make_model(const study::Kind& kind, int problem) const {
    const study::Setting& setting = study_.settings[kind.setting];
    return train::make_model(setting.problems[problem], setting.recipe, kind.method);
  }

  Bench& bench_for(const Task& task, const std::stop_token& stop) {
    return *benches_.get(task.model, [&] {
      const study::Kind& kind = task.jobs.front().kind;
      const problem::Problem& problem = target_of(study_, kind);
      const reference::Reference& reference = references_.get(
          fingerprint(problem), [&] { return reference::find_reference(problem, stop); });
      return std::make_unique<Bench>(make_model(kind, kind.target), reference);
    });
  }

  static network::Weights begin(Bench& bench, const Job& job, store::Outcome& outcome) {
    std::vector<reuse::SourceWeights> offers = weights_of(job);
    const bool evolved = job.kind.reuse == reuse::Reuse::evolve;
    if (evolved) offers = {offers[fittest(job)]};
    reuse::Start start = bench.starter.start(job.kind.reuse, job.seed, offers);
    outcome.choice = evolved && start.source >= 0 ? int(fittest(job)) : start.source;
    outcome.setup_epochs = start.setup_epochs;
    outcome.step_scale = start.step_scale;
    outcome.library_epochs = evolved ? evolution_cost(job) : 0;
    return std::move(start.weights);
  }

  store::Bytes train(const Task& task, const std::stop_token& stop) {
    Bench& bench = bench_for(task, stop);
    const Clock::time_point began = Clock::now();
    std::vector<store::RecordHead> heads;
    std::vector<network::Weights> starts;
    std::vector<double> step_scales;
    for (const Job& job : task.jobs) {
      if (stop.stop_requested()) return {};
      heads.push_back({job.kind.identity, job.seed, 0, 0, {}});
      starts.push_back(begin(bench, job, heads.back().outcome));
      step_scales.push_back(heads.back().outcome.step_scale);
    }
    const study::Kind& kind = task.jobs.front().kind;
    const std::vector<train::Run> runs = bench.trainer.train(
        starts, has_curves(study_, kind) ? study_.schedule : train::Schedule{kind.epochs, {}}, stop,
        step_scales);

    const std::chrono::duration<double> spent = Clock::now() - began;
    store::BatchBuilder batch(
        {task.model, bench.facts, spent.count()},
        runs.size() * store::layout_of(study_, kind).offset_of(store::part_count));
    for (std::size_t index = 0; index < runs.size(); ++index) batch.add(heads[index], runs[index]);
    return std::move(batch).seal();
  }

  store::Bytes evolve(const Task& task, const std::stop_token& stop) {
    const Job& job = task.jobs.front();
    std::vector<const train::Model*> members;
    if (members_key_ != std::tuple(job.kind.setting, job.kind.method, task.members)) {
      members_.clear();
      for (const int member : task.members) members_.push_back(make_model(job.kind, member));
      members_key_ = {job.kind.setting, job.kind.method, task.members};
    }
    for (const train::Model& member : members_) members.push_back(&member);
    const int round = job.kind.stage / reuse::evolution_islands;
    const auto champion = reuse::evolve(members, weights_of(job), job.seed, round,
                                        job.kind.stage % reuse::evolution_islands, stop);
    if (!champion) return {};
    store::RecordHead head{job.kind.identity, job.seed, 0, 0, {}};
    head.outcome.setup_epochs = champion->epochs;
    head.outcome.library_epochs = round == 0 ? 0 : evolution_cost(job);
    head.outcome.errors.residual = champion->unfitness;
    store::BatchBuilder batch({task.model, {}});
    const store::ByteView weights = std::as_bytes(std::span(champion->weights));
    batch.add(head, {weights, weights});
    return std::move(batch).seal();
  }

  study::Study study_;
  Cache<reference::Reference> references_{256};
  Cache<std::unique_ptr<Bench>> benches_{4};
  std::tuple<int, problem::Method, std::vector<int>> members_key_;
  std::vector<train::Model> members_;
};

}  // namespace

farm::Work make_worker(study::Study study) {
  return [worker = std::make_shared<Worker>(std::move(study))](store::ByteView task,
                                                               const std::stop_token& stop) {
    return worker->work(unpack_task(task), stop);
  };
}

}  // namespace reprise::campaign
