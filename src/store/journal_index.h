#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "state.h"

namespace reprise::store {

/// A journal without its curves and weights.
struct JournalIndex {
  struct Entry {
    RecordHead head;
    std::uint64_t arrays;  // the offset of its first array
  };
  std::optional<Scope> scope;
  std::deque<Entry> entries;
  std::unordered_map<std::uint64_t, ModelFacts> facts;  // by the model's identity
  CompleteFacts complete_facts;
  Platforms platforms;
  std::uint64_t replaces = 0;  // as in JournalScan
  bool is_of_solve = false;
};

}  // namespace reprise::store
