#pragma once

// Which channels the shallow kernel reads at which points, for some blocks.

#include <cstdint>
#include <vector>

#include "reprise/network/shallow.h"
#include "train/evaluator.h"

namespace reprise::train {

/// One of the network's channels, read where a row's point lands when the site is held.
struct NetworkDerivative {
  expr::Site site;
  network::Channel channel;

  std::size_t batch = 0, channel_index = 0;
  std::vector<std::uint32_t> points{};  // of the batch, one for each row
};

struct BlockDerivatives {
  std::vector<NetworkDerivative> linear, others;
  std::vector<double> coefficients;  // as [row][the constant, then one for each linear reading]
};

struct ShallowPlan {
  std::vector<network::DerivativeBatch> batches;  // as few as serve
  std::vector<BlockDerivatives> blocks;
  Operations operations;
};

ShallowPlan plan_shallow(const Model& model, std::span<const Block> blocks);

}  // namespace reprise::train
