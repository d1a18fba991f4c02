#pragma once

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
