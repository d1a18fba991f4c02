#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "reprise/store/platforms.h"
#include "reprise/study/shard.h"
#include "reprise/train/model.h"
#include "reprise/train/run.h"

namespace reprise::store {

/// How a run began and ended.
struct Outcome {
  int choice = -1;  // which of Plan::sources it started from; -1 for none
  train::Status status = train::Status::finished;
  int fault = -1;  // as in train::Run
  double setup_epochs = 0;
  double step_scale = 1;
  double library_epochs = 0;                      // what its evolution, or its basis's values, cost
  double last_rms = train::FinalErrors::unknown;  // the last value of its curve
  train::FinalErrors errors;
  std::uint64_t checksum = 0;  // of the whole run, from the rank that trained it
};

/// All that is known of a run but its curves and weights.
struct Row : Outcome {
  int kind = 0;        // in the plan
  int seed_index = 0;  // in Study::seeds

  /// Rows; -1 where there is none, or where it is unfinished or in another shard.
  int source_run = -1;
  int baseline_run = -1;
  int control_run = -1;  // as Kind::control, but -1 for a control itself
};

/// What is the same for every run of one setting, method, target and training.
struct ModelFacts {
  problem::Scales scales;
  reference::Kind reference = reference::Kind::none;
  double reference_error = 0;
  double epoch_operations = 0;           // the mean over a run
  std::vector<train::StageCost> stages;  // empty if all epochs cost the same
  problem::GridKind grid = problem::GridKind::uniform;
  std::string form;  // as text, which is read only when a model is wanted
};

ModelFacts facts_of(const train::Model& model, reference::Kind reference, double reference_error);

enum class Curve { rms, e_de, e_bc };

/// The runs at an output path: a whole study, a shard, the runs of `solve`, or as much of a
/// study as is finished. Curves and weights stay on disk until asked for. Not for several threads.
class Results {
 public:
  /// Throws InputError if the path holds no results.
  explicit Results(const std::filesystem::path& path);
  Results(Results&&) noexcept;
  ~Results();

  const study::Study& study() const;
  const study::Plan& plan() const;
  study::Shard shard() const;
  const Platforms& platforms() const;

  /// While `--force` is replacing a file, a sentence on how to get that back. Otherwise empty.
  const std::string& how_to_undo() const;

  /// How many rows there will be in the end.
  std::size_t expected_runs() const;
  bool finished() const { return rows().size() == expected_runs(); }

  /// Ordered by kind and then by seed index. Any may be missing but in a whole, finished study.
  std::span<const Row> rows() const;

  /// The rows of a kind are `first` up to but not including `last`.
  struct Range {
    std::size_t first = 0, last = 0;
    std::size_t size() const { return last - first; }
  };
  Range rows_of(int kind) const;

  /// One curve of consecutive rows, as [row][kept epoch]. The epochs are study().schedule.kept.
  std::vector<float> curves(Curve curve, Range range) const;

  /// These throw InputError if the run is damaged.
  network::Weights initial_weights(std::size_t row) const;
  network::Weights final_weights(std::size_t row) const;

  /// The final values of the constants that a run's problem fits. NaN if it diverged.
  std::vector<double> fitted(std::size_t row) const;

  /// Of a kind that has a row.
  const ModelFacts& facts(int kind) const;

  /// A kind's model, with the scales and form it was trained with, and the study's network.
  train::Model model(int kind) const;

  /// What a run ended with. Unlike the above, this also serves for a combination.
  train::Network network(std::size_t row) const;

  /// Whether `solve` wrote the runs as combinations.
  bool has_members() const;

  /// Relative: as `solve` estimated it, or as a study measured it. NaN if neither did.
  double estimated_error(std::size_t row) const;

  struct State;
  explicit Results(std::unique_ptr<State> state);
  const State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

/// The networks that a file of `solve` combines, without the cost of loading its study. Empty for
/// any other file, and for a damaged one, of which Results says what is wrong.
train::Basis read_members(const std::filesystem::path& path);

}  // namespace reprise::store
