// Residuals are formed tile by tile, between the kernel's two passes. What they read at held sites
// is evaluated beforehand, and backpropagated afterwards.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "reprise/base/threads.h"
#include "reprise/simd/product.h"
#include "train/evaluator.h"
#include "train/jet_plan.h"

namespace reprise::train {
namespace {

using std::size_t;

/// What a thread needs for the rows of one tile.
struct Scratch {
  std::vector<std::optional<expr::Program>> programs;  // by block
  simd::Buffer numbers;
  std::vector<const double*> inputs;
  std::vector<double*> outputs;
};

class DeepEvaluator final : public Evaluator {
 public:
  DeepEvaluator(const Model& model, std::vector<Block> blocks, network::Precision precision,
                optim::Mask trained)
      : blocks_(std::move(blocks)),
        plan_(plan_jets(model, blocks_)),
        trained_(std::move(trained)),
        batches_(describe(plan_, model.shape.outputs)),
        fitted_(model.shape.fitted()),
        kernel_(model.shape, precision, std::move(plan_.batches)) {
    for (size_t index = 0; index < blocks_.size(); ++index) {
      Block& block = blocks_[index];
      values.push_back({simd::Buffer(block.rows()), simd::Buffer(1)});
      fitted_partials_.emplace_back(block.weight != 0 ? block.fitted.size() : 0,
                                    Column(block.rows()));
      row_factors_.emplace_back(plan_.blocks[index].readings.size());
      if (block.rows() > 0)
        batches_[plan_.blocks[index].locations[0].batch].blocks.push_back(index);
      block.linear.clear();
    }
    for (size_t batch = 0; batch < batches_.size(); ++batch) {
      const BatchRole role = plan_.roles[batch];
      (role.own ? (role.trained ? own_trained_ : own_measured_) : held_).push_back(batch);
      if (!role.own && role.trained) held_trained_.push_back(batch);
    }
  }

  Operations operations() const override {
    Operations total;
    for (size_t batch = 0; batch < batches_.size(); ++batch) {
      total.forward += kernel_.forward_operations(batch);
      if (plan_.roles[batch].trained)
        total.backward += kernel_.backward_operations(batch, trained_);
    }
    for (size_t index = 0; const Block& block : blocks_)
      total.add_rows(block, plan_.blocks[index++].readings.size() - block.others.size());
    return total;
  }

  void evaluate(const double* weights, double* gradient) override {
    run(weights, gradient != nullptr ? &trained_ : nullptr, false);
    if (gradient == nullptr) return;
    backpropagate_held();
    kernel_.get_gradient(gradient);
    get_fitted_gradient(gradient);
  }

  void linearize(const double* weights) override { run(weights, nullptr, true); }

  void add_jacobian(const optim::Mask& columns, size_t first_row, simd::Matrix& rows) override {
    for (size_t index = 0, start = 0; start < first_row + rows.rows();
         start += blocks_[index++].rows()) {
      const size_t begin = std::max(start, first_row);
      const size_t end = std::min(start + blocks_[index].rows(), first_row + rows.rows());
      for (size_t place = 0; begin < end && place < plan_.blocks[index].locations.size(); ++place)
        add_rows(index, place, {begin - start, end - begin}, columns, rows, begin - first_row);
      if (begin < end)
        add_fitted_columns(index, {begin - start, end - begin}, columns, rows, begin - first_row);
    }
  }

 private:
  struct Batch {
    size_t points, channels;
    std::vector<size_t> blocks{};       // whose own points it holds
    simd::Buffer values{}, adjoints{};  // if it holds held points, as [channel][point]
  };

  static std::vector<Batch> describe(const JetPlan& plan, size_t outputs) {
    std::vector<Batch> batches;
    for (size_t index = 0; const network::JetBatch& jets : plan.batches) {
      Batch& batch =
          batches.emplace_back(Batch{jets.points.size(), jets.components.size() * outputs});
      if (!plan.roles[index++].own) batch.values.resize(batch.channels * batch.points);
    }
    return batches;
  }

  void run(const double* weights, const optim::Mask* trained, bool keeps_partials) {
    prepare(trained != nullptr, keeps_partials);
    kernel_.set_weights(weights_ = weights);
    kernel_.run(held_, [&](const network::Tile& tile) {
      Batch& batch = batches_[tile.batch];
      for (size_t channel = 0; channel < batch.channels; ++channel) {
        std::copy_n(tile.values + channel * tile.stride, tile.count,
                    &batch.values[channel * batch.points + tile.first]);
      }
    });
    const network::DeepKernel::Visit visit = [&](const network::Tile& tile) {
      for (const size_t block : batches_[tile.batch].blocks)
        evaluate_rows(block, tile, keeps_partials);
    };
    kernel_.run(own_trained_, visit, trained);
    kernel_.run(own_measured_, visit);
    for (BlockValues& block : values) {
      const double* residuals = block.residuals.data();
      block.sum_of_squares[0] = simd::dot(block.residuals.size(), residuals, residuals);
    }
  }

  /// Makes room for what the threads will write.
  void prepare(bool backpropagates, bool keeps_partials) {
    while (scratches_.size() < thread_count()) {
      Scratch& scratch = scratches_.emplace_back();
      for (const Block& block : blocks_) scratch.programs.push_back(block.program);
    }
    for (size_t index = 0; index < blocks_.size() && blocks_[index].weight != 0; ++index) {
      for (size_t i = 0; const Reading& reading : plan_.blocks[index].readings) {
        if ((backpropagates && reading.location > 0) ||
            (keeps_partials && reading.coefficient.empty()))
          row_factors_[index][i].resize(blocks_[index].rows());
        ++i;
      }
    }
  }

  /// The rows of a block that lie in a tile.
  void evaluate_rows(size_t index, const network::Tile& tile, bool keeps_partials) {
    const Block& block = blocks_[index];
    const std::vector<Location>& locations = plan_.blocks[index].locations;
    const std::vector<Reading>& readings = plan_.blocks[index].readings;
    const size_t begin = std::max(tile.first, locations[0].first);
    const size_t end = std::min(tile.first + tile.count, locations[0].first + block.rows());
    if (begin >= end) return;
    const size_t count = end - begin, row = begin - locations[0].first,
                 others = block.others.size();
    Scratch& scratch = scratches_[tile.thread];
    const size_t fitted = block.fitted.size();
    scratch.numbers.resize((readings.size() + others + 2 * fitted + 2) * tile.stride);
    double* spare = scratch.numbers.data();
    const auto new_column = [&] { return std::exchange(spare, spare + tile.stride); };
    const auto in_tile = [&](const Reading& reading) {
      return reading.channel * tile.stride + begin - tile.first;
    };
    const auto read = [&](const Reading& reading) -> const double* {
      if (reading.location == 0) return tile.values + in_tile(reading);
      const Location& location = locations[reading.location];
      const Batch& batch = batches_[location.batch];
      double* column = new_column();
      for (size_t i = 0; i < count; ++i)
        column[i] = batch.values[reading.channel * batch.points + location.points[row + i]];
      return column;
    };

    double* residuals = &values[index].residuals[row];
    std::copy_n(&block.constant[row], count, residuals);
    if (block.program) {
      scratch.inputs.clear();
      for (size_t i = 0; i < others; ++i) scratch.inputs.push_back(read(readings[i]));
      for (const size_t weight : block.fitted) {
        double* column = new_column();
        std::fill_n(column, count, weights_[weight]);
        scratch.inputs.push_back(column);
      }
      for (const Column& column : block.columns) scratch.inputs.push_back(&column[row]);
      scratch.outputs.resize(block.weight != 0 ? 1 + others + fitted : 1);
      std::ranges::generate(scratch.outputs, new_column);
      scratch.programs[index]->run(count, scratch.inputs, scratch.outputs);
      simd::add_scaled(count, 1, scratch.outputs[0], residuals);
    }
    for (const Reading& reading : std::span(readings).subspan(others))
      simd::add_products(count, &reading.coefficient[row], read(reading), residuals);
    block.weigh(row, count, residuals);
    if (block.weight == 0) return;

    for (size_t j = 0; j < fitted; ++j) {
      double* partials = &fitted_partials_[index][j][row];
      std::copy_n(scratch.outputs[1 + others + j], count, partials);
      block.weigh(row, count, partials);
    }
    for (size_t i = 0; i < others && keeps_partials; ++i)
      std::copy_n(scratch.outputs[1 + i], count, &row_factors_[index][i][row]);
    if (tile.adjoints == nullptr) return;
    double* by_formula = new_column();  // the derivatives of the loss by the formula
    std::fill_n(by_formula, count, 0);
    simd::add_scaled(count, 2 * block.weight, residuals, by_formula);
    block.weigh(row, count, by_formula);
    for (size_t i = 0; i < readings.size(); ++i) {
      const bool own = readings[i].location == 0;
      double* adjoints = own ? tile.adjoints + in_tile(readings[i]) : &row_factors_[index][i][row];
      if (!own) std::fill_n(adjoints, count, 0);
      simd::add_products(count, by_formula,
                         i < others ? scratch.outputs[1 + i] : &readings[i].coefficient[row],
                         adjoints);
    }
  }

  void get_fitted_gradient(double* gradient) const {
    std::fill_n(gradient + fitted_.first, fitted_.count, 0);
    for (size_t index = 0; index < blocks_.size(); ++index) {
      const Block& block = blocks_[index];
      for (size_t j = 0; const Column& partials : fitted_partials_[index]) {
        gradient[block.fitted[j++]] +=
            2 * block.weight *
            simd::dot(block.rows(), values[index].residuals.data(), partials.data());
      }
    }
  }

  void add_fitted_columns(size_t index, optim::Block rows, const optim::Mask& columns,
                          simd::Matrix& jacobian, size_t first_row) const {
    const double root = std::sqrt(blocks_[index].weight);
    for (size_t j = 0; const Column& partials : fitted_partials_[index]) {
      columns.for_each_overlap(
          {blocks_[index].fitted[j++], 1}, [&](optim::Block /*part*/, size_t column) {
            for (size_t i = 0; i < rows.count; ++i)
              jacobian[first_row + i][column] += root * partials[rows.first + i];
          });
    }
  }

  /// Many rows may share a held point, so one thread sums their adjoints, in order.
  void backpropagate_held() {
    if (held_trained_.empty()) return;
    for (const size_t batch : held_trained_)
      batches_[batch].adjoints.assign(batches_[batch].values.size(), 0);
    for (size_t index = 0; index < blocks_.size() && blocks_[index].weight != 0; ++index) {
      const auto& [locations, readings] = plan_.blocks[index];
      for (size_t i = 0; i < readings.size(); ++i) {
        const Location& location = locations[readings[i].location];
        Batch& batch = batches_[location.batch];
        for (size_t row = 0; row < location.points.size(); ++row) {
          batch.adjoints[readings[i].channel * batch.points + location.points[row]] +=
              row_factors_[index][i][row];
        }
      }
    }
    const auto visit = [&](const network::Tile& tile) {
      const Batch& batch = batches_[tile.batch];
      for (size_t channel = 0; channel < batch.channels; ++channel) {
        std::copy_n(&batch.adjoints[channel * batch.points + tile.first], tile.count,
                    tile.adjoints + channel * tile.stride);
      }
    };
    kernel_.run(held_trained_, visit, &trained_);
  }

  /// What some rows of a block owe to its readings at one location.
  void add_rows(size_t index, size_t place, optim::Block rows, const optim::Mask& columns,
                simd::Matrix& jacobian, size_t first_row) {
    const Block& block = blocks_[index];
    const auto& [locations, readings] = plan_.blocks[index];
    Column factors(rows.count, std::sqrt(block.weight));
    block.weigh(rows.first, rows.count, factors.data());
    std::vector<Column> seeds(batches_[locations[place].batch].channels);
    for (size_t i = 0; i < readings.size(); ++i) {
      if (readings[i].location != place) continue;
      Column& seed = seeds[readings[i].channel];
      seed.resize(rows.count);
      const Column& partials =
          i < block.others.size() ? row_factors_[index][i] : readings[i].coefficient;
      simd::add_products(rows.count, factors.data(), &partials[rows.first], seed.data());
    }
    if (std::ranges::all_of(seeds, &Column::empty)) return;
    std::vector<std::uint32_t> own(rows.count);
    std::iota(own.begin(), own.end(), locations[0].first + rows.first);
    kernel_.add_jacobian(locations[place].batch,
                         place == 0 ? own : rows.of(locations[place].points), seeds, columns,
                         jacobian, first_row);
  }

  std::vector<Block> blocks_;
  JetPlan plan_;
  optim::Mask trained_;
  std::vector<Batch> batches_;
  optim::Block fitted_;
  network::DeepKernel kernel_;
  const double* weights_ = nullptr;  // of the present evaluation
  std::vector<size_t> held_, held_trained_, own_trained_, own_measured_;
  std::vector<Scratch> scratches_;  // by thread

  /// As [block][reading]: each row's adjoint of a held reading, or for a Jacobian its derivative by
  /// a reading that is not linear.
  std::vector<std::vector<Column>> row_factors_;

  /// As [block][constant]: each residual's derivative by the constant's weight.
  std::vector<std::vector<Column>> fitted_partials_;
};

}  // namespace

std::unique_ptr<Evaluator> make_deep_evaluator(const Model& model, std::vector<Block> blocks,
                                               network::Precision precision, optim::Mask trained) {
  return std::make_unique<DeepEvaluator>(model, std::move(blocks), precision, std::move(trained));
}

}  // namespace reprise::train
