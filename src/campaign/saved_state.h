#pragma once

#include <vector>

#include "reprise/campaign/task.h"
#include "reprise/reuse/evolution.h"
#include "reprise/train/trainer.h"

/// What the tasks in progress keep in their checkpoints. `seconds` are those of this job's work.
namespace reprise::campaign {

/// The runs of a task. One that is not yet set up has no weights.
struct TaskState {
  std::vector<store::Outcome> outcomes;
  std::vector<train::RunState> runs;
};

/// The fraction of a run's work. Its set-up and its final errors count as an epoch each.
inline double fraction_done(int epoch, const study::Kind& kind) {
  return (epoch + 1.0) / (kind.epochs + 2.0);
}

store::Bytes save(const Task& task, const TaskState& state, double seconds);
store::Bytes save(const Task& task, const reuse::EvolutionState& state, double done,
                  double seconds);

/// From the task's checkpoint, or else at the start.
TaskState restore_runs(const Task& task);
reuse::EvolutionState restore_evolution(const Task& task);

}  // namespace reprise::campaign
