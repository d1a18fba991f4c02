#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace reprise::optim {

/// Consecutive parameters, such as a layer's matrix.
struct Block {
  std::size_t first = 0, count = 0;

  std::size_t end() const { return first + count; }

  template <typename Parameters>
  auto of(Parameters& parameters) const {
    return std::span(parameters).subspan(first, count);
  }
};

/// The blocks of parameters that may change. A Jacobian has a column for each of their entries.
class Mask {
 public:
  /// The blocks rise, and do not overlap.
  explicit Mask(std::vector<Block> blocks);
  Mask(Block block) : Mask(std::vector{block}) {}

  std::span<const Block> blocks() const { return blocks_; }
  std::size_t count() const { return count_; }

  /// Calls `use` with each part of a block that is in the mask, and with its first column.
  template <typename Use>
  void for_each_overlap(Block other, const Use& use) const {
    for (std::size_t column = 0; const Block& block : blocks_) {
      const std::size_t first = std::max(block.first, other.first);
      const std::size_t end = std::min(block.end(), other.end());
      if (first < end) use(Block{first, end - first}, column + first - block.first);
      column += block.count;
    }
  }

  bool touches(Block other) const {
    bool found = false;
    for_each_overlap(other, [&](Block /*part*/, std::size_t /*column*/) { found = true; });
    return found;
  }

  /// Sets all other parameters to 0. They are [parameter][lane].
  void clear_others(std::span<double> parameters, std::size_t lanes = 1) const;

  /// The entries of the blocks, end to end.
  std::vector<double> gather(std::span<const double> parameters) const;

  /// The reverse: adds such entries, times a factor, to the parameters.
  void add_scaled(double factor, std::span<const double> entries,
                  std::span<double> parameters) const;

 private:
  std::vector<Block> blocks_;
  std::size_t count_ = 0;
};

}  // namespace reprise::optim
