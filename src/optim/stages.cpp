// Optimisers one after another, as one optimiser.
#include <algorithm>

#include "reprise/optim/algorithms.h"

namespace reprise::optim {
namespace {

class Stages final : public Optimizer {
 public:
  Stages(const Settings& settings, Loss& loss, std::span<double> weights)
      : stages_(settings.stages), loss_(loss), weights_(weights) {
    begin(0);
  }

  StepResult step() override {
    int end = 0;
    for (std::size_t i = 0; i <= index_; ++i) end += stages_[i].epochs;
    if (steps_++ >= end && !is_last()) begin(index_ + 1);
    StepResult result = present_->step();
    // A stage that can do no more leaves its epochs to the next.
    while (result == StepResult::no_lower_loss && !is_last()) {
      begin(index_ + 1);
      result = present_->step();
    }
    return result;
  }

  std::vector<double> save(std::size_t lane) const override {
    std::vector<double> saved = present_->save(lane);
    saved.insert(saved.end(), {double(index_), double(steps_)});
    return saved;
  }

  void restore(std::size_t lane, std::span<const double> saved) override {
    const std::span<const double> own = saved.last(2);
    if (const auto index = static_cast<std::size_t>(own[0]); index != index_) begin(index);
    steps_ = static_cast<int>(own[1]);
    present_->restore(lane, saved.first(saved.size() - own.size()));
  }

  void scale_first_steps(std::size_t lane, double factor) override {
    present_->scale_first_steps(lane, factor);
  }

 private:
  bool is_last() const { return index_ + 1 == stages_.size(); }

  void begin(std::size_t index) {
    index_ = index;
    present_.reset();
    present_ = make_optimizer(stages_.at(index), loss_, weights_);
  }

  std::vector<Settings> stages_;
  Loss& loss_;
  std::span<double> weights_;
  std::size_t index_ = 0;
  int steps_ = 0;
  std::unique_ptr<Optimizer> present_;
};

void identify_stages(const Settings& settings, Fingerprint& digest) {
  digest.add("stages");
  for (const Settings& stage : settings.stages) {
    identify(stage, digest);
    if (&stage != &settings.stages.back()) digest.add(stage.epochs);
  }
}

/// Of the mean epoch.
double stage_operations(const Settings& settings, const LossCost& cost) {
  double operations = 0, epochs = 0;
  for (const Settings& stage : settings.stages) {
    operations += std::max(stage.epochs, 1) * traits_of(stage).step_operations(stage, cost);
    epochs += std::max(stage.epochs, 1);
  }
  return operations / epochs;
}

MemoryUse stage_memory(const Settings& settings, double rows, double weights, int steps) {
  MemoryUse most;
  for (const Settings& stage : settings.stages) {
    const MemoryUse own = traits_of(stage).memory(stage, rows, weights, steps);
    most = {std::max(most.state, own.state), std::max(most.scratch, own.scratch)};
  }
  return most;
}

}  // namespace

Traits traits_of(const Settings& settings) {
  if (settings.stages.empty()) return *entry_of(settings.algorithm).traits;
  Traits all{.make = make_as<Stages>,
             .identify = identify_stages,
             .step_operations = stage_operations,
             .memory = stage_memory,
             .elementwise = true};
  for (const Settings& stage : settings.stages) {
    const Traits own = traits_of(stage);
    all.elementwise = all.elementwise && own.elementwise;
    all.dense = all.dense || own.dense;
    all.has_population = all.has_population || own.has_population;
  }
  return all;
}

void identify(const Settings& settings, Fingerprint& digest) {
  if (settings.stages.empty()) digest.add(settings.algorithm);
  traits_of(settings).identify(settings, digest);
}

}  // namespace reprise::optim
