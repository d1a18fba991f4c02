#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "reprise/reference/legendre.h"
#include "reprise/train/windows.h"
#include "train/fields.h"

namespace reprise::train {
namespace {

/// Within one window, the hidden layer and the series are a plain network of space, with an output
/// for each term of each of the model's outputs. A field sums those, times Legendre's polynomials.
class WindowFields {
 public:
  WindowFields(const Model& model, std::span<const double> weights,
               std::span<const expr::Field> fields)
      : windows_(model.windows), rows_(windows_->count()) {
    const std::size_t per_window = windows_->series.size() / windows_->count();
    terms_ = per_window / model.shape.output_layer().all().count;
    std::vector<expr::Field> in_space;  // as [field][term]
    for (std::size_t index = 0; index < fields.size(); ++index) {
      expr::Field field = fields[index];
      const int time_order = std::exchange(field.orders[windows_->axis], 0);
      const std::size_t first = std::ranges::find(in_space, field) - in_space.begin();
      for (; in_space.size() < first + terms_; field.unknown += model.shape.outputs)
        in_space.push_back(field);
      by_time_order_[time_order].push_back({index, first});
    }
    space_columns_ = in_space.size();

    network::Shape shape = model.shape;
    shape.outputs *= static_cast<int>(terms_);
    network::Weights own(weights.begin(), weights.begin() + shape.output_layer().first);
    own.resize(shape.weight_count());
    expr::Site without_time;
    without_time[windows_->axis] = 0.0;
    for (std::size_t window = 0; window < windows_->count(); ++window) {
      std::copy_n(&windows_->series[window * per_window], per_window,
                  &own[shape.output_layer().first]);
      networks_.push_back(held_at(without_time, network_fields(shape, model.scales, own, in_space,
                                                               network::Precision::float64)));
    }
  }

  void operator()(std::size_t count, InputColumns variables, OutputColumns outputs) {
    const std::vector<double>& edges = windows_->edges;
    const double* times = variables[windows_->axis];
    for (std::vector<std::size_t>& rows : rows_) rows.clear();
    for (std::size_t row = 0; row < count; ++row) {
      const auto end = std::upper_bound(edges.begin() + 1, edges.end() - 1, times[row]);
      rows_[end - edges.begin() - 1].push_back(row);
    }
    for (std::size_t window = 0; window < rows_.size(); ++window) {
      if (!rows_[window].empty()) evaluate_window(window, variables, outputs);
    }
  }

 private:
  /// A field, and the first of the network's columns that it sums.
  struct Series {
    std::size_t field, first;
  };

  void evaluate_window(std::size_t window, InputColumns variables, OutputColumns outputs) {
    const std::vector<std::size_t>& rows = rows_[window];
    const std::vector<double*> columns =
        lay_out_columns(numbers_, variables.size() + space_columns_, rows.size());
    const OutputColumns inputs = std::span(columns).first(variables.size()),
                        values = std::span(columns).last(space_columns_);
    for (std::size_t axis = 0; axis < inputs.size(); ++axis) {
      for (std::size_t i = 0; i < rows.size(); ++i) inputs[axis][i] = variables[axis][rows[i]];
    }
    // A copy, or each of many windows would keep the room that it takes for its columns.
    const ColumnFunction in_window = networks_[window];
    in_window(rows.size(), inputs, values);

    const double start = windows_->edges[window];
    const double radius = (windows_->edges[window + 1] - start) / 2;
    const double* times = inputs[windows_->axis];
    std::vector<double> polynomials(terms_);
    for (const auto& [order, all] : by_time_order_) {
      const double factor = 1 / std::pow(radius, order);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (i == 0 || times[i] != times[i - 1])
          reference::legendre((times[i] - start) / radius - 1, order, polynomials);
        for (const auto [field, first] : all) {
          double sum = 0;
          for (std::size_t m = 0; m < terms_; ++m) sum += polynomials[m] * values[first + m][i];
          outputs[field][rows[i]] = factor * sum;
        }
      }
    }
  }

  std::shared_ptr<const Windows> windows_;
  std::size_t terms_ = 0, space_columns_ = 0;
  std::map<int, std::vector<Series>> by_time_order_;
  std::vector<ColumnFunction> networks_;        // by window
  std::vector<std::vector<std::size_t>> rows_;  // the same
  std::vector<double> numbers_;
};

}  // namespace

ColumnFunction window_fields(const Model& model, std::span<const double> weights,
                             std::span<const expr::Field> fields) {
  return WindowFields(model, weights, fields);
}

}  // namespace reprise::train
