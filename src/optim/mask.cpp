#include "reprise/optim/mask.h"

#include <algorithm>
#include <utility>

#include "reprise/simd/product.h"

namespace reprise::optim {

Mask::Mask(std::vector<Block> blocks) : blocks_(std::move(blocks)) {
  for (const Block& block : blocks_) count_ += block.count;
}

std::vector<double> Mask::gather(std::span<const double> parameters) const {
  std::vector<double> entries;
  for (const Block& block : blocks_)
    std::ranges::copy(block.of(parameters), std::back_inserter(entries));
  return entries;
}

void Mask::add_scaled(double factor, std::span<const double> entries,
                      std::span<double> parameters) const {
  for (const double* next = entries.data(); const Block& block : blocks_) {
    simd::add_scaled(block.count, factor, std::exchange(next, next + block.count),
                     &parameters[block.first]);
  }
}

void Mask::clear_others(std::span<double> parameters, std::size_t lanes) const {
  double* next = parameters.data();
  for (const Block& block : blocks_) {
    std::fill(next, parameters.data() + block.first * lanes, 0);
    next = parameters.data() + block.end() * lanes;
  }
  std::fill(next, parameters.data() + parameters.size(), 0);
}

}  // namespace reprise::optim
