#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "reprise/study/shard.h"

namespace reprise::store {

/// A study with its plan, in which stored runs can be looked up.
class Catalog {
 public:
  explicit Catalog(study::Study loaded);

  const study::Study study;
  const study::Plan plan;

  /// The first kind of that identity, or -1.
  int kind_of(std::uint64_t identity) const;
  std::optional<std::uint32_t> run_of(std::uint64_t identity, std::int64_t seed) const;

  /// The next listed kind of the same identity, or -1.
  int next_twin(int kind) const { return next_twin_[kind]; }

  /// Whether a kind is unlisted, and gives its weights to a listed one. Result files keep those.
  bool is_start(int kind) const { return is_start_[kind]; }

 private:
  std::unordered_map<std::uint64_t, int> kinds_;
  std::unordered_map<std::int64_t, int> moved_seeds_;  // those that differ from their index
  std::vector<int> next_twin_;
  std::vector<bool> is_start_;
};

/// The runs of a study that one result file holds.
struct Scope {
  std::shared_ptr<const Catalog> catalog;
  study::Shard shard;
  std::vector<std::uint32_t> runs;  // the plan's number of each row, rising

  /// The row of a kind and seed, or -1 if there is none or the kind is -1.
  int row_of(int kind, std::size_t seed_index) const;

  /// Whether the run, or that of a twin, has a row.
  bool holds(std::uint32_t trained_run) const;
};

Scope scope_of(std::shared_ptr<const Catalog> catalog, study::Shard shard);

/// Whether two sources say the same, under whatever file names.
inline bool same_words(const study::Source& a, const study::Source& b) {
  return a.text == b.text && a.overrides == b.overrides;
}

}  // namespace reprise::store
