#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "reprise/store/bytes.h"
#include "reprise/study/study.h"
#include "reprise/train/model.h"
#include "reprise/train/run.h"

namespace reprise::store {

class Destination;
class JournalWriter;

/// What `solve` found for one problem.
struct Solved {
  int target;  // among the study's problems
  train::Network network;
  train::Run run;  // with curves at `study.schedule.kept`; its weights do not count
  double estimated_error;
  std::vector<double> standard_errors{};  // of its fitted constants
};

/// The result file of `solve`, which holds a run for each problem. Open it before the work: it
/// takes the lock.
class SolutionFile {
 public:
  /// `request` is a fingerprint of the problems: a file
  /// written for the same request may be improved without `force`. Throws InputError if the path is
  /// one of the inputs, holds anything else, cannot be written, or is being written.
  SolutionFile(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs,
               std::uint64_t request, bool force);
  ~SolutionFile();

  /// What the jobs of a family have found, by keys of the caller's choice.
  using Answers = std::unordered_map<std::uint64_t, Bytes>;

  /// Starts a journal, or goes on with that of an earlier job and returns its answers. `options` is
  /// a fingerprint of all else that they depend on. Throws InputError if it was another.
  Answers resume(std::uint64_t options);

  /// After `resume`. An answer is safe from the death of this process at once, and of the machine
  /// within seconds. Throws if another process has taken the path over.
  void keep(std::uint64_t key, ByteView answer);

  /// Stores each as the baseline of its target, for the study's first setting and seed. The
  /// targets must rise, and the study must have the models' method. Either there is one network, of
  /// the study's shape, or all are combinations. Scales and forms are stored as they are.
  /// If the file has more runs already, or as many with a smaller worst error, leaves it alone and
  /// returns that error. The journal stays unless the work is finished.
  std::optional<double> write(const study::Study& study, std::span<const Solved> solutions,
                              bool is_finished = true);

 private:
  void inspect();
  std::uint64_t inspect_journal();
  bool holds_better_than(std::span<const Solved> solutions) const;

  std::unique_ptr<Destination> destination_;
  std::unique_ptr<JournalWriter> journal_;  // which must go before the destination does
  std::uint64_t request_, options_ = 0;
  bool force_;
  std::vector<Bytes> earlier_answers_;
  std::optional<double> stored_error_;  // the worst of the solutions that are there
  std::size_t stored_runs_ = 0;
  bool stored_was_stopped_ = false;
};

}  // namespace reprise::store
