#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "reprise/store/catalog.h"
#include "reprise/study/shard.h"

namespace reprise::store {

/// The runs of a study that one result file holds.
struct Scope {
  std::shared_ptr<const Catalog> catalog;
  study::Shard shard;
  std::vector<std::uint32_t> runs;  // the plan's number of each row, rising

  /// The row of a kind and seed, or -1 if there is none or the kind is -1.
  int row_of(int kind, std::size_t seed_index) const;

  /// How many rows a run fills: its own, and those of its twins.
  std::size_t rows_filled(std::uint32_t trained_run) const;
  bool holds(std::uint32_t trained_run) const { return rows_filled(trained_run) > 0; }
};

Scope scope_of(std::shared_ptr<const Catalog> catalog, study::Shard shard);

/// Whether two sources say the same, under whatever file names.
inline bool same_words(const study::Source& a, const study::Source& b) {
  return a.text == b.text && a.overrides == b.overrides && a.files == b.files;
}

}  // namespace reprise::store
