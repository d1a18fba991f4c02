#include <limits>
#include <stdexcept>
#include <utility>

#include "train/shallow_plan.h"
#include "train/shallow_rows.h"

namespace reprise::train {
namespace {

using std::size_t;

/// A block with the arrays that its evaluation needs.
class BlockEvaluator {
 public:
  BlockEvaluator(Block block, BlockDerivatives derivatives,
                 std::span<const network::DerivativeBatch> batches, BlockValues& values)
      : weight_(block.weight),
        coefficients_(std::move(derivatives.coefficients)),
        program_(std::move(block.program)),
        length_(values.residuals.size()),
        loops_(row_loops(derivatives.linear.size())) {
    const size_t lanes = values.sum_of_squares.size();
    const auto offset = [&](const NetworkDerivative& reading, size_t row) {
      return batches[reading.batch].slot(reading.points[row], reading.channel_index) * lanes;
    };
    for (size_t row = 0; row < block.rows(); ++row) {
      for (const NetworkDerivative& reading : derivatives.linear)
        linear_offsets_.push_back(offset(reading, row));
    }
    for (const NetworkDerivative& reading : derivatives.others) {
      for (size_t row = 0; row < block.rows(); ++row)
        other_offsets_.push_back(offset(reading, row));
    }
    if (program_) lay_out_program(block, lanes);
    rows_ = {block.rows(),
             derivatives.linear.size(),
             block.others.size(),
             coefficients_.data(),
             linear_offsets_.data(),
             other_offsets_.data(),
             inputs_.data(),
             outputs_.data(),
             values.residuals.data(),
             values.sum_of_squares.data(),
             block.weight};
  }

  /// Notes which adjoints this block is the first to write, given those written before it.
  void claim_adjoints(std::vector<bool>& written) {
    if (weight_ == 0) return;
    const auto claim = [&](std::span<const std::uint32_t> offsets) {
      for (const std::uint32_t offset : offsets) {
        if (!written[offset]) cleared_.push_back(offset);
        written[offset] = true;
      }
    };
    claim(linear_offsets_);
    rows_.first_writer = cleared_.size() == linear_offsets_.size();
    if (rows_.first_writer) cleared_.clear();
    claim(other_offsets_);
    rows_.cleared = cleared_;
  }

  void evaluate(const double* values, double* adjoints) {
    if (program_) {
      loops_.gather(rows_, values);
      program_->run(length_, input_columns_, output_columns_);
    }
    loops_.combine(rows_, values, weight_ != 0 ? adjoints : nullptr);
  }

 private:
  void lay_out_program(const Block& block, size_t lanes) {
    const size_t length = length_, readings = block.others.size();
    inputs_.resize(readings * length);
    for (const std::vector<double>& column : block.columns) {
      for (const double value : column) inputs_.insert(inputs_.end(), lanes, value);
    }
    outputs_.resize((block.weight != 0 ? 1 + readings : 1) * length);
    for (size_t i = 0; i < inputs_.size(); i += length) input_columns_.push_back(&inputs_[i]);
    for (size_t i = 0; i < outputs_.size(); i += length) output_columns_.push_back(&outputs_[i]);
  }

  double weight_;
  std::vector<double> coefficients_;
  std::optional<expr::Program> program_;
  size_t length_;  // rows times lanes
  RowLoops loops_;
  Rows rows_{};
  std::vector<std::uint32_t> linear_offsets_, other_offsets_, cleared_;
  simd::Buffer inputs_, outputs_;
  std::vector<const double*> input_columns_;
  std::vector<double*> output_columns_;
};

class ShallowEvaluator final : public Evaluator {
 public:
  ShallowEvaluator(const Model& model, std::vector<Block> blocks) {
    ShallowPlan plan = plan_shallow(model, blocks);
    operations_ = plan.operations;
    kernel_ = network::make_shallow_kernel(model.shape, plan.batches);
    lanes = kernel_->lanes();
    const size_t size = plan.batches.empty() ? 0 : plan.batches.back().end_slot() * lanes;
    if (size > std::numeric_limits<std::uint32_t>::max())
      throw std::length_error("too many points");
    channels_.resize(size);
    blocks_.reserve(blocks.size());
    std::vector<bool> written(size);
    for (size_t index = 0; index < blocks.size(); ++index) {
      values.push_back({simd::Buffer(blocks[index].rows() * lanes), simd::Buffer(lanes)});
      blocks_
          .emplace_back(std::move(blocks[index]), std::move(plan.blocks[index]), plan.batches,
                        values.back())
          .claim_adjoints(written);
    }
  }

  void evaluate(const double* weights, double* gradient) override {
    kernel_->forward(weights, channels_.data());
    if (gradient != nullptr) adjoints_.resize(channels_.size());
    for (BlockEvaluator& block : blocks_)
      block.evaluate(channels_.data(), gradient != nullptr ? adjoints_.data() : nullptr);
    if (gradient != nullptr) kernel_->backward(weights, adjoints_.data(), gradient);
  }

  void linearize(const double* /*weights*/) override { throw std::logic_error(no_jacobian); }
  void add_jacobian(const optim::Mask& /*columns*/, size_t /*first_row*/,
                    simd::Matrix& /*rows*/) override {
    throw std::logic_error(no_jacobian);
  }

  Operations operations() const override { return operations_; }

 private:
  static constexpr const char* no_jacobian = "a Jacobian needs Lanes::one";

  std::unique_ptr<network::ShallowKernel> kernel_;
  std::vector<BlockEvaluator> blocks_;
  simd::Buffer channels_, adjoints_;
  Operations operations_;
};

}  // namespace

std::unique_ptr<Evaluator> make_shallow_evaluator(const Model& model, std::vector<Block> blocks) {
  return std::make_unique<ShallowEvaluator>(model, std::move(blocks));
}

}  // namespace reprise::train
