#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "reprise/reference/reference.h"
#include "reprise/train/model.h"
#include "reprise/train/run.h"
#include "reprise/train/training.h"

namespace reprise::train {

/// A run between two epochs, with all that it needs to go on.
struct RunState {
  TrainingState training;
  Run run{};  // so far: its curves end before this epoch. At epoch 0 it may be empty
};

/// Called before each epoch and at a stop, with a function that gives the state of one of the runs.
using EpochObserver =
    std::function<void(int epoch, const std::function<RunState(std::size_t)>& state_of)>;

/// Trains one model from any number of starting weights. Setting one up costs as much as a
/// training or two, so keep it. A run's bits depend on nothing but the model, its start and
/// its seed.
class Trainer {
 public:
  Trainer(Model model, reference::Reference reference);
  ~Trainer();

  const Model& model() const;

  /// One run for each start, in order; none at all if stopped, which takes at most an epoch.
  /// A start that is not finite gives a diverged run. A start's index is its seed.
  std::vector<Run> train(std::span<const network::Weights> starts, const Schedule& schedule,
                         const std::stop_token& stop = {});

  /// How many runs train side by side.
  std::size_t lanes() const;

  /// As `train`, for at most `lanes` runs that are at one epoch. The observer may change `states`.
  std::vector<Run> resume(std::span<const RunState> states, const Schedule& schedule,
                          const std::stop_token& stop = {}, const EpochObserver& observe = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Floating-point operations in one epoch of one run, by a count that is the same on any machine.
struct EpochCosts {
  double mean = 0;
  std::vector<StageCost> stages{};  // if the optimiser has any
};
EpochCosts epoch_costs(const Model& model);

inline double epoch_operations(const Model& model) { return epoch_costs(model).mean; }

}  // namespace reprise::train
