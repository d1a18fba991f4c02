// With one hidden layer, no chain rule is needed. For N = sum of c_j f(w_j x + b_j), a derivative
// of orders a is the sum of c_j w_j^a times the derivative of f of order |a|. So all derivatives of
// one order are a single product of fixed coefficients with the units.
#include "network/one_layer.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/one_layer.cpp"
#include <hwy/foreach_target.h>

#include "network/activation-inl.h"
#include "network/sigmoid.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

template <typename T>
class OneLayer {
 public:
  OneLayer(const Shape& shape, std::span<const double> weights,
           std::span<const Derivative> derivatives)
      : layer_(shape.layer(0)),
        activation_(shape.activation),
        weights_(weights.begin(), weights.begin() + layer_.all().end()) {
    for (size_t index = 0; index < derivatives.size(); ++index) {
      const auto& [output, orders, factor] = derivatives[index];
      const int order = expr::total(orders);
      // The derivatives of a sine are the sine and the cosine in turn, with signs.
      const bool is_sine = activation_ == Activation::sin;
      Group& group = groups_[is_sine ? order % 2 : order];
      group.columns.push_back(index);
      group.factors.push_back(is_sine && order % 4 >= 2 ? -factor : factor);
      if (!is_sine && order > 0) group.polynomial = sigmoid_polynomial(order);
      const std::span<const double> row = shape.output_layer().row(output).of(weights);
      std::vector<double> products(row.begin(), row.end());
      for (size_t axis = 0; axis < layer_.inputs; ++axis) {
        for (int times = 0; times < orders[axis]; ++times) {
          for (size_t unit = 0; unit < layer_.units; ++unit)
            products[unit] *= weights[unit * layer_.inputs + axis];
        }
      }
      group.coefficients.insert(group.coefficients.end(), products.begin(), products.end());
    }
  }

  void run(size_t count, InputColumns inputs, OutputColumns outputs) const {
    const size_t units = layer_.units;
    thread_local simd::BufferOf<T> memory;
    memory.resize(std::max(memory.size(), (2 * units + inputs.size() + outputs.size()) * length));
    T *const values = memory.data(), *const slopes = values + units * length;
    T *const points = slopes + units * length, *const sums = points + inputs.size() * length;
    const bool needs_cosines = activation_ == Activation::sin && groups_.contains(1);
    for (size_t first = 0; first < count; first += length) {
      const size_t size = std::min(length, count - first);
      for (size_t axis = 0; axis < inputs.size(); ++axis) {
        convert(size, 1, inputs[axis] + first, points + axis * length);
        std::fill(points + axis * length + size, points + (axis + 1) * length, 0);
      }
      multiply<T>(units, layer_.inputs, {weights_.data(), layer_.inputs, 1},
                  &weights_[layer_.biases().first], points, values);
      activate<T>(activation_, units * length, values, needs_cosines ? slopes : nullptr);
      for (const auto& [order, group] : groups_) {
        if (!group.polynomial.empty()) differentiate(order, group.polynomial, values, slopes);
        multiply<T>(group.columns.size(), units, {group.coefficients.data(), units, 1}, nullptr,
                    order == 0 ? values : slopes, sums);
        for (size_t i = 0; i < group.columns.size(); ++i)
          convert(size, group.factors[i], sums + i * length, outputs[group.columns[i]] + first);
      }
    }
  }

 private:
  static constexpr size_t length = row_length<T>;

  /// The derivatives that take the same derivative of f.
  struct Group {
    std::vector<size_t> columns;
    std::vector<double> factors;
    std::vector<T> coefficients;     // as [column][unit]
    std::vector<double> polynomial;  // empty for the values, and for sines
  };

  /// A derivative of each sigmoid or tanh unit, from its value.
  void differentiate(int order, std::span<const double> polynomial, const T* values, T* to) const {
    const auto [gain, offset] = stretch_of(activation_);
    const auto over_gain = splat<T>(1 / gain), middle = splat<T>(0.5 - offset);
    const auto scale = splat<T>(std::pow(gain, order + 1)), quarter = splat<T>(0.25);
    for (size_t i = 0, end = layer_.units * length; i < end; i += width_of<T>) {
      const auto centred = hn::NegMulAdd(load(values + i), over_gain, middle);
      auto sum = splat<T>(polynomial[0]);
      for (const double coefficient : polynomial.subspan(1))
        sum = hn::MulAdd(sum, centred, splat<T>(coefficient));
      store(scale * hn::NegMulAdd(centred, centred, quarter) * sum, to + i);
    }
  }

  Layer layer_;
  Activation activation_;
  std::vector<T> weights_;
  std::map<int, Group> groups_;  // by the order of f's derivative
};

template <typename T>
ColumnFunction shared_one_layer(const Shape& shape, std::span<const double> weights,
                                std::span<const Derivative> derivatives) {
  return std::bind_front(&OneLayer<T>::run,
                         std::make_shared<const OneLayer<T>>(shape, weights, derivatives));
}

void choose_one_layer(const Shape& shape, Precision precision, std::span<const double> weights,
                      std::span<const Derivative> derivatives, ColumnFunction* function) {
  *function = precision == Precision::float32
                  ? shared_one_layer<float>(shape, weights, derivatives)
                  : shared_one_layer<double>(shape, weights, derivatives);
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::network {

HWY_EXPORT(choose_one_layer);

ColumnFunction one_layer_function(const Shape& shape, Precision precision,
                                  std::span<const double> weights,
                                  std::span<const Derivative> derivatives) {
  ColumnFunction function;
  HWY_DYNAMIC_DISPATCH(choose_one_layer)(shape, precision, weights, derivatives, &function);
  return function;
}

}  // namespace reprise::network
#endif
