#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reprise/expr/program.h"
#include "reprise/train/residuals.h"

namespace reprise::train {

/// One of the network's channels, read where a row's point lands when the site is held.
struct NetworkDerivative {
  expr::Site site;
  network::Channel channel;

  // Set by assign_batches().
  std::size_t batch = 0, channel_index = 0;
  std::vector<std::uint32_t> points{};  // of the batch, one for each row
};

/// A term in terms of the network. At each point, a row:
///   residual = constant + sum of coefficient * linear reading + rest(other readings).
struct Block {
  problem::Points points;
  double weight = 0;

  std::vector<NetworkDerivative> linear;
  std::vector<double> coefficients;  // as [row][the constant, then one for each linear reading]

  /// The program takes the other readings, then the columns. It gives the rest, and if the block
  /// has a weight, the rest's derivative by each of those readings.
  std::vector<NetworkDerivative> others;
  std::vector<std::vector<double>> columns;  // the parts that depend on the point alone
  std::optional<expr::Program> program;

  std::size_t rows() const { return points.size(); }
};

Block make_block(const Model& model, ResidualTerm term);

/// Gathers the blocks' readings into as few batches as serve them, and tells each where it is.
std::vector<network::DerivativeBatch> assign_batches(const Model& model,
                                                     std::vector<Block>& blocks);

}  // namespace reprise::train
