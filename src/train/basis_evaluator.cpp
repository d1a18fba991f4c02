// The members' values are computed on construction. After that a field of the network is a sum
// of columns, and so an evaluation costs points times members.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "reprise/simd/product.h"
#include "reprise/train/basis.h"
#include "train/evaluator.h"

namespace reprise::train {
namespace {

using std::size_t;

/// Values of a member that are kept though no loss reads them. A final grid would have far more.
constexpr size_t most_shared_measures = 25'000;

/// A field that a block reads.
struct BasisReading {
  expr::Field field;
  Column factor;                         // the formula's derivative by it, in each row
  std::vector<const double*> columns{};  // that each coefficient multiplies; the constant's is last
};

class BasisEvaluator final : public Evaluator {
 public:
  BasisEvaluator(const Model& model, std::vector<Block> blocks)
      : blocks_(std::move(blocks)), readings_(blocks_.size()), layer_(model.shape.output_layer()) {
    for (size_t index = 0; Block & block : blocks_) {
      std::vector<BasisReading>& readings = readings_[index++];
      for (const expr::Field& field : block.others)
        readings.push_back({field, Column(block.rows())});
      for (LinearField& linear : block.linear)
        readings.push_back({linear.field, std::move(linear.coefficient)});
      values.push_back({simd::Buffer(block.rows()), simd::Buffer(1)});
      ones_.resize(std::max(ones_.size(), block.rows()), 1);
    }
    // Equations that hold at the same points share one pass through each member.
    std::vector<bool> taken(blocks_.size());
    for (size_t first = 0; first < blocks_.size(); ++first) {
      std::map<expr::Site, std::vector<BasisReading*>> by_site;
      for (size_t index = first; index < blocks_.size(); ++index) {
        if (taken[index] || (blocks_[index].weight == 0) != (blocks_[first].weight == 0) ||
            blocks_[index].points != blocks_[first].points) {
          continue;
        }
        taken[index] = true;
        for (BasisReading& reading : readings_[index])
          by_site[reading.field.site].push_back(&reading);
      }
      for (const auto& [site, readings] : by_site)
        read_members(model, blocks_[first], site, readings);
    }
  }

  Operations operations() const override {
    Operations total;
    for (size_t index = 0; const Block& block : blocks_) {
      const size_t readings = readings_[index++].size();
      const auto sums = double(2 * block.rows() * readings * layer_.inputs);
      total.forward += sums;
      if (block.weight != 0) total.backward += sums;
      total.add_rows(block, readings - block.others.size());
    }
    return total;
  }

  void evaluate(const double* weights, double* gradient) override {
    linearize(weights);
    if (gradient == nullptr) return;
    std::fill_n(gradient, layer_.all().count, 0);
    for (size_t index = 0; index < blocks_.size() && blocks_[index].weight != 0; ++index) {
      const Block& block = blocks_[index];
      Column by_formula(block.rows());  // the derivatives of the loss by the formula
      simd::add_scaled(by_formula.size(), 2 * block.weight, values[index].residuals.data(),
                       by_formula.data());
      block.weigh(0, block.rows(), by_formula.data());
      for (const BasisReading& reading : readings_[index]) {
        Column adjoints(by_formula.size());
        simd::add_products(by_formula.size(), by_formula.data(), reading.factor.data(),
                           adjoints.data());
        double* slope = gradient + layer_.row(reading.field.unknown).first;
        for (const double* column : reading.columns)
          *slope++ += simd::dot(adjoints.size(), adjoints.data(), column);
      }
    }
  }

  void linearize(const double* weights) override {
    for (size_t index = 0; index < blocks_.size(); ++index) evaluate_block(index, weights);
  }

  void add_jacobian(const optim::Mask& columns, size_t first_row, simd::Matrix& rows) override {
    std::vector<double> slopes(layer_.all().count);
    size_t index = 0, row = first_row;
    for (size_t done = 0; done < rows.rows(); ++done, ++row) {
      while (row >= blocks_[index].rows()) row -= blocks_[index++].rows();
      const Block& block = blocks_[index];
      const double weight = std::sqrt(block.weight) *
                            (block.points.weights().empty() ? 1 : block.points.weights()[row]);
      std::ranges::fill(slopes, 0);
      for (const BasisReading& reading : readings_[index]) {
        const double factor = weight * reading.factor[row];
        double* slope = &slopes[layer_.row(reading.field.unknown).first];
        for (const double* column : reading.columns) *slope++ += factor * column[row];
      }
      if (columns.count() == slopes.size()) {
        simd::add_scaled(slopes.size(), 1, slopes.data(), rows[done]);
      } else {
        simd::add_scaled(columns.count(), 1, columns.gather(slopes).data(), rows[done]);
      }
    }
  }

 private:
  /// Finds the columns of readings that have one site and the points of this block.
  void read_members(const Model& model, const Block& block, const expr::Site& site,
                    std::span<BasisReading* const> readings) {
    const auto without_site = [](const expr::Field& of) {
      return expr::Field{of.unknown, of.orders};
    };
    std::set<expr::Field> fields;
    for (const BasisReading* reading : readings) fields.insert(without_site(reading->field));
    std::vector<expr::Point> points;
    points.reserve(block.rows());
    for (const expr::Point& point : block.points.list())
      points.push_back(problem::held(point, site));
    const BasisMember::Request request({fields.begin(), fields.end()}, std::move(points),
                                       {model.scales.centre, model.scales.radius});
    const bool is_shared =
        block.weight != 0 || fields.size() * block.rows() <= most_shared_measures;
    for (const auto& member : model.basis.value()) {
      const auto& found = held_.emplace_back(
          is_shared ? member->shared_values(request)
                    : std::make_shared<const BasisMember::Values>(member->values(request)));
      member_operations += found->operations;
      for (BasisReading* reading : readings) {
        const auto place = std::distance(fields.begin(), fields.find(without_site(reading->field)));
        reading->columns.push_back(found->fields[place].data());
      }
    }
    for (BasisReading* reading : readings) {
      if (expr::total(reading->field.orders) == 0) reading->columns.push_back(ones_.data());
    }
  }

  void evaluate_block(size_t index, const double* weights) {
    Block& block = blocks_[index];
    std::vector<BasisReading>& readings = readings_[index];
    const size_t rows = block.rows(), others = block.others.size();
    double* residuals = values[index].residuals.data();
    std::ranges::copy(block.constant, residuals);
    sums_.resize(std::max(sums_.size(), others + 1));
    const auto combine = [&](const BasisReading& reading, Column& sum) {
      sum.assign(rows, 0);
      const double* coefficient = weights + layer_.row(reading.field.unknown).first;
      for (const double* column : reading.columns)
        simd::add_scaled(rows, *coefficient++, column, sum.data());
      return sum.data();
    };
    if (block.program) {
      std::vector<const double*> inputs;
      sums_[others].resize(rows);
      std::vector<double*> outputs{sums_[others].data()};
      for (size_t i = 0; i < others; ++i) {
        inputs.push_back(combine(readings[i], sums_[i]));
        if (block.weight != 0) outputs.push_back(readings[i].factor.data());
      }
      for (const Column& column : block.columns) inputs.push_back(column.data());
      block.program->run(rows, inputs, outputs);
      simd::add_scaled(rows, 1, outputs[0], residuals);
    }
    for (const BasisReading& reading : std::span(readings).subspan(others))
      simd::add_products(rows, reading.factor.data(), combine(reading, sums_[0]), residuals);
    block.weigh(0, rows, residuals);
    values[index].sum_of_squares[0] = simd::dot(rows, residuals, residuals);
  }

  std::vector<Block> blocks_;
  std::vector<std::vector<BasisReading>> readings_;  // by block: its `others`, then the linear
  network::Layer layer_;
  std::vector<std::shared_ptr<const BasisMember::Values>> held_;
  Column ones_;
  std::vector<Column> sums_;
};

}  // namespace

std::unique_ptr<Evaluator> make_basis_evaluator(const Model& model, std::vector<Block> blocks) {
  return std::make_unique<BasisEvaluator>(model, std::move(blocks));
}

}  // namespace reprise::train
