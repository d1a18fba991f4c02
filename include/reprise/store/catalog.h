#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "reprise/study/plan.h"

namespace reprise::store {

/// A study with its plan, in which stored runs can be looked up.
class Catalog {
 public:
  /// Plans a study that is to be run.
  explicit Catalog(study::Study loaded);

  /// Of stored results.
  Catalog(study::Study loaded, study::Plan stored, int numerics);

  const study::Study study;
  const study::Plan plan;
  const int numerics_version = train::numerics_version;

  /// The first kind of that identity, or -1.
  int kind_of(std::uint64_t identity) const;
  std::optional<std::uint32_t> run_of(std::uint64_t identity, std::int64_t seed) const;

  /// The next listed kind of the same identity, or -1.
  int next_twin(int kind) const { return next_twin_[kind]; }

  /// Whether a kind is unlisted, and gives its weights to a listed one. Result files keep those.
  bool is_start(int kind) const { return is_start_[kind]; }

 private:
  void index_plan();

  std::unordered_map<std::uint64_t, int> kinds_;
  std::unordered_map<std::int64_t, int> moved_seeds_;  // those that differ from their index
  std::vector<int> next_twin_;
  std::vector<bool> is_start_;
};

}  // namespace reprise::store
