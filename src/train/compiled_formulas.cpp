#include "reprise/train/compiled_formulas.h"

#include <algorithm>
#include <stdexcept>

#include "reprise/base/threads.h"
#include "train/fields.h"

namespace reprise::train {

CompiledFormulas::CompiledFormulas(const Model& model, std::span<const double> weights,
                                   std::span<const expr::Expr> formulas,
                                   network::Precision precision)
    : input_count_(model.scales.centre.size() *
                   (std::ranges::any_of(formulas, &expr::Expr::has_normal) ? 2 : 1)),
      output_count_(formulas.size()),
      workers_{{formula_function(model, weights, formulas, precision)}} {}

void CompiledFormulas::evaluate(std::size_t points, const Visit& load, const Visit& take) {
  constexpr std::size_t least_shared = 256;  // points that repay waking a thread
  const std::size_t size =
      std::clamp(simd::round_up(points / thread_count() + 1), least_shared, block_points);
  const std::size_t blocks = (points + size - 1) / size;
  while (workers_.size() < std::min(blocks, thread_count()))
    workers_.push_back({workers_[0].function});
  parallel_for(blocks, [&](std::size_t index, std::size_t thread) {
    Worker& worker = workers_[thread];
    const std::size_t first = index * size, count = std::min(size, points - first);
    const std::vector<double*> columns =
        lay_out_columns(worker.numbers, input_count_ + output_count_, count);
    const Block block{first, count, std::span(columns).first(input_count_),
                      std::span(columns).last(output_count_)};
    load(block);
    worker.function(count, block.inputs, block.outputs);
    take(block);
  });
}

std::vector<std::vector<double>> evaluate(const Model& model, std::span<const double> weights,
                                          std::span<const expr::Expr> formulas,
                                          const problem::Points& points) {
  std::vector values(formulas.size(), std::vector<double>(points.size()));
  if (points.size() == 0) return values;
  if (std::ranges::any_of(formulas, &expr::Expr::has_normal) && points.normals().empty())
    throw std::logic_error("a formula holds the normal, and its points have none");
  const std::size_t dimension = model.scales.centre.size();
  const auto load = [&](const CompiledFormulas::Block& block) {
    for (std::size_t column = 0; column < block.inputs.size(); ++column) {
      const expr::Point* from =
          &(column < dimension ? points.list() : points.normals())[block.first];
      const std::size_t axis = column % dimension;
      for (std::size_t i = 0; i < block.count; ++i) block.inputs[column][i] = from[i][axis];
    }
  };
  const auto take = [&](const CompiledFormulas::Block& block) {
    for (std::size_t i = 0; i < values.size(); ++i)
      std::copy_n(block.outputs[i], block.count, &values[i][block.first]);
  };
  CompiledFormulas(model, weights, formulas).evaluate(points.size(), load, take);
  return values;
}

}  // namespace reprise::train
