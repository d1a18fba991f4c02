#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "reprise/study/study.h"
#include "reprise/train/model.h"
#include "reprise/train/run.h"

namespace reprise::store {

class Destination;

/// The result file of `solve`, which holds one run. Open it before the work: it takes the lock.
class SolutionFile {
 public:
  /// `request` is a fingerprint of the problem and of the options that shape the answer: a file
  /// written for the same request may be improved without `force`. Throws InputError if the path is
  /// one of the inputs, holds anything else, cannot be written, or is being written.
  SolutionFile(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs,
               std::uint64_t request, bool force);
  ~SolutionFile();

  /// Stores the run as the baseline of problem `target`, for the study's first setting and seed
  /// and the model's method. The study must have that method and the model's recipe and points;
  /// the curves are at `study.schedule.kept`. The model's scales and form are stored as they are.
  /// If the file has a smaller estimated error already, leaves it alone and returns that error.
  std::optional<double> write(const study::Study& study, int target, const train::Model& model,
                              const train::Run& run, double estimated_error);

 private:
  void inspect();

  std::unique_ptr<Destination> destination_;
  std::uint64_t request_;
  bool force_;
  std::optional<double> stored_error_;  // of the solution that is there
};

}  // namespace reprise::store
