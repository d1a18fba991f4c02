#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reprise/store/batch.h"
#include "reprise/store/ledger.h"

namespace reprise::campaign {

/// One run to make. It says all that a rank needs, so that only rank 0 holds the plan.
struct RunSpec {
  study::Kind kind;
  std::int64_t seed = 0;

  struct Source {
    store::Outcome outcome;
    network::Weights weights;
  };
  std::vector<Source> sources;  // in the order of Plan::sources
};

/// Runs of one model, or one step of an evolution.
struct Task {
  std::uint64_t model = 0;     // the identity of its Plan::model_of
  std::vector<int> members;    // the problems of the evolution's class
  store::ByteView checkpoint;  // sealed, or empty; within the bytes that were unpacked
  std::vector<RunSpec> runs;
};

/// The ledger must have the runs' sources.
store::Bytes pack_task(const store::Catalog& catalog, const store::Ledger& ledger,
                       std::span<const std::uint32_t> runs, store::ByteView checkpoint);
Task unpack_task(store::ByteView bytes);

}  // namespace reprise::campaign
