#include "reprise/train/residuals.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <stdexcept>
#include <utility>

#include "train/block.h"
#include "train/rows.h"

namespace reprise::train {
namespace {

using std::size_t;

/// A block with the arrays that its evaluation needs.
class Evaluator {
 public:
  Evaluator(Block given, std::span<const network::DerivativeBatch> batches, size_t lanes)
      : block(std::move(given)), residuals(block.rows() * lanes), sum_of_squares(lanes) {
    const auto offset = [&](const NetworkDerivative& reading, size_t row) {
      return batches[reading.batch].slot(reading.points[row], reading.channel_index) * lanes;
    };
    for (size_t row = 0; row < block.rows(); ++row) {
      for (const NetworkDerivative& reading : block.linear)
        linear_offsets_.push_back(offset(reading, row));
    }
    for (const NetworkDerivative& reading : block.others) {
      for (size_t row = 0; row < block.rows(); ++row)
        other_offsets_.push_back(offset(reading, row));
    }
    if (block.program) lay_out_program(lanes);
    rows_ = {block.rows(),
             block.linear.size(),
             block.others.size(),
             block.coefficients.data(),
             linear_offsets_.data(),
             other_offsets_.data(),
             inputs_.data(),
             outputs_.data(),
             residuals.data(),
             sum_of_squares.data(),
             block.weight,
             block.points.weights().empty() ? nullptr : block.points.weights().data()};
    loops_ = row_loops(lanes, rows_);
  }

  /// Notes which adjoints this block is the first to write, given those written before it.
  void claim_adjoints(std::vector<bool>& written) {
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
    if (block.program) {
      loops_.gather(rows_, values);
      block.program->run(residuals.size(), input_columns_, output_columns_);
    }
    loops_.combine(rows_, values, block.weight != 0 ? adjoints : nullptr);
  }

  /// With one lane: calls `use` with each reading and the residuals' derivatives by it.
  template <typename Use>
  void for_each_partial(const Use& use) const {
    const size_t stride = 1 + block.linear.size();
    for (size_t k = 0; k < block.linear.size(); ++k) {
      use(block.linear[k], &block.coefficients[1 + k], stride);
    }
    for (size_t k = 0; k < block.others.size(); ++k)
      use(block.others[k], output_columns_[1 + k], 1);
  }

  Block block;
  simd::Buffer residuals, sum_of_squares;

 private:
  void lay_out_program(size_t lanes) {
    const size_t length = residuals.size(), readings = block.others.size();
    inputs_.resize(readings * length);
    for (const std::vector<double>& column : std::exchange(block.columns, {})) {
      for (const double value : column) inputs_.insert(inputs_.end(), lanes, value);
    }
    outputs_.resize((block.weight != 0 ? 1 + readings : 1) * length);
    for (size_t i = 0; i < inputs_.size(); i += length) input_columns_.push_back(&inputs_[i]);
    for (size_t i = 0; i < outputs_.size(); i += length) output_columns_.push_back(&outputs_[i]);
  }

  RowLoops loops_{};
  Rows rows_{};
  std::vector<std::uint32_t> linear_offsets_, other_offsets_, cleared_;
  simd::Buffer inputs_, outputs_;
  std::vector<const double*> input_columns_;
  std::vector<double*> output_columns_;
};

optim::LossCost count_operations(const network::Shape& shape,
                                 std::span<const network::DerivativeBatch> batches,
                                 std::span<const Block> blocks) {
  double map = 0, rows = 0;
  for (const Block& block : blocks) {
    const size_t steps = block.program ? block.program->operations() : 0;
    map += static_cast<double>(block.rows() * (2 + 2 * block.linear.size() + steps));
    if (block.weight != 0) rows += static_cast<double>(block.rows());
  }
  const double values = network::forward_operations(shape, batches) + map;
  const double gradient = values + network::backward_operations(shape, batches) + map;
  const auto weights = static_cast<double>(shape.weight_count());
  return {rows, weights, values, gradient, gradient + rows * weights};
}

}  // namespace

struct Residuals::State {
  network::Shape shape;
  std::vector<network::DerivativeBatch> batches;  // without their points, which the kernel has
  std::unique_ptr<network::Kernel> kernel;
  network::LayeredKernel* layered = nullptr;  // the same kernel, if it is of that kind
  std::vector<Evaluator> evaluators;
  simd::Buffer values, adjoints;
  std::vector<double> evaluated;  // with one lane, the weights that gave those values
  std::vector<double> losses;
  optim::LossCost cost;

  void add_rows(const Evaluator& evaluator, const double* weights, const optim::Mask& columns,
                simd::Matrix& jacobian, size_t first_row) const;
};

Residuals::Residuals(const Model& model, std::vector<ResidualTerm> terms, Lanes lanes)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  std::vector<Block> blocks;
  blocks.reserve(terms.size());
  for (ResidualTerm& term : terms) blocks.push_back(make_block(model, std::move(term)));
  state.shape = model.shape;
  state.batches = assign_batches(model, blocks);
  state.cost = count_operations(model.shape, state.batches, blocks);
  if (lanes == Lanes::all && network::is_shallow(model.shape)) {
    state.kernel = network::make_shallow_kernel(model.shape, state.batches);
  } else {
    auto layered = network::make_layered_kernel(model.shape, state.batches);
    state.layered = layered.get();
    state.kernel = std::move(layered);
  }
  const size_t size = state.batches.empty() ? 0 : state.batches.back().end_slot() * this->lanes();
  if (size > std::numeric_limits<std::uint32_t>::max()) throw std::length_error("too many points");
  state.values.resize(size);
  state.losses.resize(this->lanes());
  state.evaluators.reserve(blocks.size());
  std::vector<bool> written(size);
  for (Block& block : blocks) {
    Evaluator& evaluator =
        state.evaluators.emplace_back(std::move(block), state.batches, this->lanes());
    if (evaluator.block.weight != 0) evaluator.claim_adjoints(written);
  }
  for (network::DerivativeBatch& batch : state.batches) batch.points = std::vector<expr::Point>();
}

Residuals::Residuals(Residuals&&) noexcept = default;
Residuals::~Residuals() = default;

size_t Residuals::lanes() const { return state_->kernel->lanes(); }
optim::LossCost Residuals::cost() const { return state_->cost; }
double Residuals::loss(size_t lane) const { return state_->losses[lane]; }
size_t Residuals::count(size_t term) const { return state_->evaluators[term].block.rows(); }

std::span<const double> Residuals::values(size_t term) const {
  return state_->evaluators[term].residuals;
}

std::span<const double> Residuals::sum_of_squares(size_t term) const {
  return state_->evaluators[term].sum_of_squares;
}

std::span<const double> Residuals::evaluate(const double* weights, double* gradient) {
  State& state = *state_;
  if (state.layered != nullptr)
    state.evaluated.assign(weights, weights + state.shape.weight_count());
  state.kernel->forward(weights, state.values.data());
  if (gradient != nullptr) state.adjoints.resize(state.values.size());
  for (Evaluator& evaluator : state.evaluators) {
    evaluator.evaluate(state.values.data(), gradient != nullptr ? state.adjoints.data() : nullptr);
  }
  if (gradient != nullptr) state.kernel->backward(weights, state.adjoints.data(), gradient);
  std::ranges::fill(state.losses, 0);
  for (const Evaluator& evaluator : state.evaluators) {
    if (evaluator.block.weight == 0) break;
    for (size_t lane = 0; lane < state.losses.size(); ++lane)
      state.losses[lane] += evaluator.block.weight * evaluator.sum_of_squares[lane];
  }
  return state.losses;
}

void Residuals::State::add_rows(const Evaluator& evaluator, const double* weights,
                                const optim::Mask& columns, simd::Matrix& jacobian,
                                size_t first_row) const {
  // Readings at one site share a batch and its points, so one sweep serves them all.
  struct Seeds {
    const NetworkDerivative* reading = nullptr;
    std::vector<double> values;
  };
  std::map<expr::Site, Seeds> by_site;
  const size_t rows = evaluator.block.rows();
  const double root = std::sqrt(evaluator.block.weight);
  evaluator.for_each_partial(
      [&](const NetworkDerivative& reading, const double* partials, size_t stride) {
        const size_t channels = batches[reading.batch].channels.size();
        Seeds& seeds = by_site[reading.site];
        seeds.reading = &reading;
        seeds.values.resize(rows * channels);
        for (size_t row = 0; row < rows; ++row) {
          seeds.values[row * channels + reading.channel_index] += root * partials[row * stride];
        }
      });
  for (const auto& [site, seeds] : by_site) {
    layered->add_jacobian(weights, seeds.reading->batch, seeds.reading->points, seeds.values.data(),
                          columns, jacobian, first_row);
  }
  for (size_t row = first_row; const double weight : evaluator.block.points.weights()) {
    for (double& entry : std::span(jacobian[row++], jacobian.columns())) entry *= weight;
  }
}

void Residuals::linearize(const double* weights, const optim::Mask& columns,
                          std::vector<double>& residuals, simd::Matrix& jacobian) {
  const State& state = *state_;
  if (state.layered == nullptr) throw std::logic_error("a Jacobian needs Lanes::one");
  if (!std::ranges::equal(state.evaluated, std::span(weights, state.shape.weight_count())))
    evaluate(weights, nullptr);
  residuals.clear();
  for (const Evaluator& evaluator : state.evaluators) {
    if (evaluator.block.weight == 0) break;
    const double root = std::sqrt(evaluator.block.weight);
    for (const double residual : evaluator.residuals) residuals.push_back(root * residual);
  }
  jacobian = simd::Matrix(residuals.size(), columns.count());
  size_t first_row = 0;
  for (const Evaluator& evaluator : state.evaluators) {
    if (evaluator.block.weight == 0) break;
    state.add_rows(evaluator, weights, columns, jacobian, first_row);
    first_row += evaluator.block.rows();
  }
}

}  // namespace reprise::train
