#include "saved_state.h"

#include <algorithm>

#include "reprise/store/checkpoints.h"

namespace reprise::campaign {
namespace {

auto saver(store::Bytes& bytes) {
  return [&bytes](const auto&... fields) { store::pack_all(bytes, fields...); };
}

auto restorer(store::Unpacker& from) {
  return [&from](auto&... fields) { from.fill(fields...); };
}

// Saving and restoring share one list of each state's fields.
// The bindings fail to compile when a state gains a field.
void visit_run(auto visit, auto& outcome, auto& state) {
  auto& [weights, step_scale, epoch, optimizer, derived, units, seed, points, waits_for_draw] =
      state.training;
  auto& [status, fault, rms, e_de, e_bc, e_data, fitted, initial_weights, final_weights, errors,
         reference, reference_error] = state.run;
  visit(outcome, weights, step_scale, epoch, optimizer, derived, units, seed, points,
        waits_for_draw, status, fault, rms, e_de, e_bc, e_data, fitted, initial_weights);
}

void visit_evolution(auto visit, auto& evolution) {
  auto& [lineage, epochs, next_member, pilots, log_errors, weights] = evolution;
  visit(lineage, epochs, next_member, pilots, log_errors, weights);
}

double earlier_seconds(const Task& task) {
  store::Unpacker from(task.checkpoint);
  return task.checkpoint.empty() ? 0 : store::CheckpointHead::unpack(from).seconds;
}

}  // namespace

store::Bytes save(const Task& task, const TaskState& state, double seconds) {
  store::CheckpointHead head{{}, earlier_seconds(task) + seconds};
  for (std::size_t i = 0; i < task.runs.size(); ++i) {
    const study::Kind& kind = task.runs[i].kind;
    const train::TrainingState& training = state.runs[i].training;
    head.runs.push_back({kind.identity, task.runs[i].seed,
                         training.weights.empty() ? 0 : fraction_done(training.epoch, kind)});
  }
  return seal_checkpoint(head, [&](store::Bytes& bytes) {
    for (std::size_t i = 0; i < task.runs.size(); ++i)
      visit_run(saver(bytes), state.outcomes[i], state.runs[i]);
  });
}

store::Bytes save(const Task& task, const reuse::EvolutionState& state, double done,
                  double seconds) {
  const RunSpec& spec = task.runs.front();
  return store::seal_checkpoint(
      {{{spec.kind.identity, spec.seed, done}}, earlier_seconds(task) + seconds},
      [&](store::Bytes& bytes) { visit_evolution(saver(bytes), state); });
}

TaskState restore_runs(const Task& task) {
  TaskState state;
  state.outcomes.resize(task.runs.size());
  state.runs.resize(task.runs.size());
  if (task.checkpoint.empty()) return state;
  store::Unpacker from(task.checkpoint);
  for (const auto& saved : store::CheckpointHead::unpack(from).runs) {
    store::Outcome outcome;
    train::RunState run;
    visit_run(restorer(from), outcome, run);
    const auto spec = std::ranges::find_if(task.runs, [&](const RunSpec& each) {
      return each.kind.identity == saved.identity && each.seed == saved.seed;
    });
    if (spec == task.runs.end()) continue;  // finished since, or no longer in the study
    state.outcomes[spec - task.runs.begin()] = outcome;
    state.runs[spec - task.runs.begin()] = std::move(run);
  }
  return state;
}

reuse::EvolutionState restore_evolution(const Task& task) {
  reuse::EvolutionState state;
  if (task.checkpoint.empty()) return state;
  store::Unpacker from(task.checkpoint);
  store::CheckpointHead::unpack(from);
  visit_evolution(restorer(from), state);
  return state;
}

}  // namespace reprise::campaign
