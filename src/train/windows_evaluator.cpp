#include <algorithm>
#include <utility>

#include "reprise/simd/product.h"
#include "train/evaluator.h"
#include "train/fields.h"

namespace reprise::train {
namespace {

class WindowsEvaluator final : public Evaluator {
 public:
  WindowsEvaluator(Model model, std::vector<Block> blocks)
      : model_(std::move(model)), blocks_(std::move(blocks)) {
    model_.form = bare_outputs(model_.shape.outputs);  // the blocks have the form within them
    for (const Block& block : blocks_)
      values.push_back({simd::Buffer(block.rows()), simd::Buffer(1)});
  }

  void evaluate(const double* weights, double* gradient) override {
    const std::size_t count = model_.shape.weight_count();
    if (gradient != nullptr) std::fill_n(gradient, count, 0);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const Column residuals = residuals_of(blocks_[i], {weights, count});
      std::ranges::copy(residuals, values[i].residuals.begin());
      values[i].sum_of_squares[0] = simd::dot(residuals.size(), residuals.data(), residuals.data());
    }
  }

  void linearize(const double* weights) override { evaluate(weights, nullptr); }
  void add_jacobian(const optim::Mask&, std::size_t, simd::Matrix&) override {}
  Operations operations() const override { return {}; }

 private:
  Column residuals_of(Block& block, std::span<const double> weights) const {
    std::vector<expr::Expr> fields;
    fields.reserve(block.others.size() + block.linear.size());
    for (const expr::Field& field : block.others) fields.push_back(expr::Expr::field(field));
    for (const LinearField& linear : block.linear)
      fields.push_back(expr::Expr::field(linear.field));
    const std::vector<Column> read = train::evaluate(model_, weights, fields, block.points);
    Column sum = block.constant;
    for (std::size_t i = block.others.size(); const LinearField& linear : block.linear)
      simd::add_products(sum.size(), linear.coefficient.data(), read[i++].data(), sum.data());
    if (block.program) {
      std::vector<const double*> inputs;
      for (std::size_t i = 0; i < block.others.size(); ++i) inputs.push_back(read[i].data());
      for (const Column& column : block.columns) inputs.push_back(column.data());
      Column rest(sum.size()), unused(sum.size());
      std::vector<double*> outputs(1 + (block.weight == 0 ? 0 : block.others.size()),
                                   unused.data());
      outputs[0] = rest.data();
      block.program->run(sum.size(), inputs, outputs);
      simd::add_scaled(sum.size(), 1, rest.data(), sum.data());
    }
    block.weigh(0, sum.size(), sum.data());
    return sum;
  }

  Model model_;
  std::vector<Block> blocks_;
};

}  // namespace

std::unique_ptr<Evaluator> make_windows_evaluator(const Model& model, std::vector<Block> blocks) {
  return std::make_unique<WindowsEvaluator>(model, std::move(blocks));
}

}  // namespace reprise::train
