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

}  // namespace reprise::optim
