#pragma once

// Which jets the deep kernel carries at which points, so that some blocks need as few components
// as can be.

#include <cstdint>
#include <vector>

#include "reprise/network/deep.h"
#include "train/block.h"

namespace reprise::train {

/// Where some rows lie in a batch.
struct Location {
  std::size_t batch = 0;
  std::size_t first = 0;                // the point of row 0, if they lie in order
  std::vector<std::uint32_t> points{};  // or else that of each row
};

/// A channel of the deep kernel, at one of a block's locations.
struct Reading {
  std::size_t location, channel;
  Column coefficient{};  // if the residual is linear in it
};

struct BlockReadings {
  /// First that of the rows' own points, which lie in order; then one for each site that is held.
  std::vector<Location> locations;

  /// First one for each of the block's other fields, then the linear ones.
  std::vector<Reading> readings;
};

/// A batch holds rows' own points or held ones, for blocks with a weight or for those without.
struct BatchRole {
  bool own, trained;

  bool operator==(const BatchRole&) const = default;
};

struct JetPlan {
  std::vector<network::JetBatch> batches;
  std::vector<BatchRole> roles;
  std::vector<BlockReadings> blocks;
};

/// Takes the blocks' linear fields. Blocks without a weight change nothing for those with one.
JetPlan plan_jets(const Model& model, std::span<Block> blocks);

}  // namespace reprise::train
