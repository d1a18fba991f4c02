#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "reprise/network/forward.h"
#include "reprise/train/model.h"

namespace reprise::train {

/// Formulas in the unknowns of a model with fixed weights, ready for any number of points. The
/// points pass through in blocks, so memory does not grow with their number.
class CompiledFormulas {
 public:
  /// Few enough to stay in the second cache, and enough to hold several lines of a grid.
  static constexpr std::size_t block_points = 4096;

  /// The precision is that of the network's layers.
  CompiledFormulas(const Model& model, std::span<const double> weights,
                   std::span<const expr::Expr> formulas,
                   network::Precision precision = network::Precision::float64);

  /// Some consecutive points. The inputs have a column for each variable, and then one for each
  /// component of the normal if a formula holds that. The outputs have one for each formula.
  struct Block {
    std::size_t first, count;
    network::OutputColumns inputs, outputs;
  };
  using Visit = std::function<void(const Block&)>;

  /// For each block, `load` fills the inputs and then `take` reads the outputs. They are called on
  /// several threads at once.
  void evaluate(std::size_t points, const Visit& load, const Visit& take);

 private:
  struct Worker {
    network::ColumnFunction function;
    std::vector<double> numbers{};
  };

  std::size_t input_count_, output_count_;
  std::vector<Worker> workers_;  // by thread
};

}  // namespace reprise::train
