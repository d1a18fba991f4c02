#include "network/sweep.h"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/sweep.cpp"
#include <hwy/foreach_target.h>

#include "network/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

/// The panels of one jet for a tile, as [group][component].
template <typename T>
class Jet {
 public:
  /// An odd number of rows spreads the panels over the cache's sets.
  void lay_out(size_t units, size_t groups, size_t components) {
    stride_ = (units | 1) * row_length<T>;
    components_ = components;
    if (data_.size() < groups * components * stride_) data_.resize(groups * components * stride_);
  }

  T* panel(size_t group, size_t component) {
    return data_.data() + (group * components_ + component) * stride_;
  }

  /// Every panel from a group on; and those of the value alone.
  Panels<T> panels(size_t group = 0) { return {panel(group, 0), stride_}; }
  Panels<T> values(size_t group = 0) { return {panel(group, 0), components_ * stride_}; }

 private:
  size_t stride_ = 0, components_ = 0;
  simd::BufferOf<T> data_;
};

template <typename T>
class PanelSweep final : public Sweep {
 public:
  explicit PanelSweep(const Shape& shape)
      : shape_(shape),
        last_(shape.hidden.size()),
        values_(last_ + 2),
        slopes_(last_),
        ones_(length, 1) {
    for (size_t index = 0; index <= last_; ++index) layers_.push_back(shape.layer(index));
  }

  void set_weights(const double* weights) override {
    if constexpr (std::is_same_v<T, double>) {
      weights_ = weights;
    } else {
      rounded_.resize(layers_.back().all().end());
      convert(rounded_.size(), 1, weights, rounded_.data());
      weights_ = rounded_.data();
    }
  }

  void forward(const JetBatch& batch, const JetPasses& passes,
               std::span<const std::uint32_t> points, const optim::Mask* trained, double* values,
               size_t stride) override {
    begin(batch, passes, points.size(), trained);
    for (size_t group = 0; group < groups_; ++group) {
      // With nothing to keep, every group takes the place of the first, which is in cache.
      const size_t place = trained == nullptr ? 0 : group;
      set_inputs(points.subspan(group * length), place);
      for (size_t index = 0; index <= last_; ++index) forward_layer(index, place);
      if (values == nullptr) continue;
      for_each_channel([&](size_t c, size_t output, size_t channel) HWY_ATTR {
        convert(length, batch.components[c].unit, values_.back().panel(place, c) + output * length,
                values + channel * stride + group * length);
      });
    }
  }

  void add_gradient(const double* adjoints, size_t stride, double* packed) override {
    backward(adjoints, stride, [&](const Layer& layer, Jet<T>& left, Jet<T>& right) HWY_ATTR {
      if (trained_->touches(layer.matrix())) {
        add_dots(layer.units, layer.inputs, groups_ * components_, left.panels(), right.panels(),
                 packed + layer.matrix().first);
      }
      if (trained_->touches(layer.biases())) {
        add_dots(layer.units, 1, groups_, left.values(), Panels<T>{ones_.data(), 0},
                 packed + layer.biases().first);
      }
    });
  }

  void unpack(const double* packed, double* gradient) const override {
    for (const Layer& layer : layers_) {
      unpack_dots(layer.units, layer.inputs, packed + layer.first, gradient + layer.first);
      const optim::Block biases = layer.biases();
      std::copy_n(packed + biases.first, biases.count, gradient + biases.first);
    }
  }

  void add_jacobian(const double* adjoints, size_t stride, simd::Matrix& jacobian,
                    size_t first_row) override {
    backward(adjoints, stride, [&](const Layer& layer, Jet<T>& left, Jet<T>& right) HWY_ATTR {
      for (size_t group = 0; group < groups_; ++group) {
        const auto add = [&](optim::Block block, size_t columns, size_t count,
                             Panels<T> factors) HWY_ATTR {
          trained_->for_each_overlap(block, [&](optim::Block part, size_t column) HWY_ATTR {
            add_point_products({part.first - block.first, part.count}, columns, count,
                               left.panels(group), factors,
                               std::min(length, points_ - group * length),
                               {jacobian[first_row + group * length] + column, jacobian.stride()});
          });
        };
        add(layer.matrix(), layer.inputs, components_, right.panels(group));
        add(layer.biases(), 1, 1, {ones_.data(), 0});
      }
    });
  }

 private:
  static constexpr size_t length = row_length<T>;

  void begin(const JetBatch& batch, const JetPasses& passes, size_t points,
             const optim::Mask* trained) {
    batch_ = &batch;
    passes_ = &passes;
    trained_ = trained;
    points_ = points;
    groups_ = (points + length - 1) / length;
    components_ = batch.components.size();
    lowest_ = 0;
    while (lowest_ <= last_ && (trained == nullptr || !trained->touches(layers_[lowest_].all())))
      ++lowest_;
    const size_t kept = trained == nullptr ? 1 : groups_;
    values_[0].lay_out(layers_[0].inputs, kept, components_);
    for (size_t index = 0; index <= last_; ++index) {
      values_[index + 1].lay_out(layers_[index].units, kept, components_);
      if (index < last_ && !has_slopes_from_values(shape_.activation))
        slopes_[index].lay_out(layers_[index].units, kept, components_);
    }
    scales_.resize(kept * passes.rule.scales.size() * length);
  }

  template <typename Use>
  HWY_INLINE void for_each_channel(const Use& use) const {
    for (size_t c = 0, channel = 0; c < components_; ++c) {
      for (size_t output = 0; output < layers_.back().units; ++output) use(c, output, channel++);
    }
  }

  T* scales_of(size_t group) {
    return scales_.data() + group * passes_->rule.scales.size() * length;
  }

  /// The inputs are a jet too: the coordinates, then each component's factors on first derivatives.
  /// The last point is repeated to fill its group.
  void set_inputs(std::span<const std::uint32_t> points, size_t place) {
    const size_t count = std::min(length, points.size()), axes = layers_[0].inputs;
    const auto fill = [&](T* row, const auto& value_at) HWY_ATTR {
      for (size_t p = 0; p < count; ++p) row[p] = static_cast<T>(value_at(points[p]));
      std::fill(row + count, row + length, row[count - 1]);
    };
    const auto fill_scale = [&](T* row, Scale scale) HWY_ATTR {
      if (scale.coefficient < 0) return fill_row(row, scale.factor);
      const double* column = batch_->coefficients[scale.coefficient].data();
      fill(row, [&](size_t point) { return scale.factor * column[point]; });
    };
    for (size_t axis = 0; axis < axes; ++axis) {
      const expr::Point* all = batch_->points.data();
      fill(values_[0].panel(place, 0) + axis * length,
           [&](size_t point) { return all[point][axis]; });
      for (size_t c = 1; c < components_; ++c) {
        Scale scale{0, -1};
        for (const Partial& term : batch_->components[c].terms) {
          if (term.orders[axis] == 1 && expr::total(term.orders) == 1)
            scale = {term.factor, term.coefficient};
        }
        fill_scale(values_[0].panel(place, c) + axis * length, scale);
      }
    }
    for (size_t i = 0; i < passes_->rule.scales.size(); ++i)
      fill_scale(scales_of(place) + i * length, passes_->rule.scales[i]);
  }

  static void fill_row(T* row, double value) {
    for (size_t p = 0; p < length; p += width_of<T>) store(splat<T>(value), row + p);
  }

  void forward_layer(size_t index, size_t group) {
    const Layer& layer = layers_[index];
    for (size_t c = 0; c < components_; ++c) {
      multiply<T>(layer.units, layer.inputs, {weights_ + layer.first, layer.inputs, 1},
                  c == 0 && layer.has_biases ? weights_ + layer.biases().first : nullptr,
                  values_[index].panel(group, c), values_[index + 1].panel(group, c));
    }
    if (index == last_) return;
    const LayerJets<T> jets = jets_of(index, group, nullptr);
    activate(shape_.activation, layer.units * length, jets.values, jets.slopes);
    if (components_ > 1) passes_->in<T>().forward(*passes_, jets);
  }

  LayerJets<T> jets_of(size_t index, size_t group, T* adjoints) {
    Jet<T>& values = values_[index + 1];
    return {layers_[index].units,
            values.panels().stride,
            values.panel(group, 0),
            slopes_[index].panel(group, 0),
            adjoints,
            scales_of(group)};
  }

  /// Shows `use` each layer that has trained weights, or lies above one that has: the adjoints of
  /// its arguments, and its inputs.
  template <typename Use>
  void backward(const double* adjoints, size_t stride, const Use& use) {
    Jet<T>*above = &adjoints_[0], *below = &adjoints_[1];
    above->lay_out(layers_.back().units, groups_, components_);
    for (size_t group = 0; group < groups_; ++group) {
      for_each_channel([&](size_t c, size_t output, size_t channel) HWY_ATTR {
        convert(length, batch_->components[c].unit, adjoints + channel * stride + group * length,
                above->panel(group, c) + output * length);
      });
    }
    for (size_t index = last_; index >= lowest_; --index, std::swap(above, below)) {
      const Layer& layer = layers_[index];
      use(layer, *above, values_[index]);
      if (index == lowest_) break;
      below->lay_out(layer.inputs, groups_, components_);
      for (size_t group = 0; group < groups_; ++group) {
        for (size_t c = 0; c < components_; ++c) {
          multiply<T>(layer.inputs, layer.units, {weights_ + layer.first, 1, layer.inputs}, nullptr,
                      above->panel(group, c), below->panel(group, c));
        }
        passes_->in<T>().backward(*passes_, jets_of(index - 1, group, below->panel(group, 0)));
      }
    }
  }

  Shape shape_;
  size_t last_;  // the output layer
  std::vector<Layer> layers_;
  const T* weights_ = nullptr;
  simd::BufferOf<T> rounded_;

  // The tile.
  const JetBatch* batch_ = nullptr;
  const JetPasses* passes_ = nullptr;
  const optim::Mask* trained_ = nullptr;
  size_t points_ = 0, groups_ = 0, components_ = 0;
  size_t lowest_ = 0;  // the first layer with trained weights

  std::vector<Jet<T>> values_;  // the inputs, then each layer's
  std::vector<Jet<T>> slopes_;  // by hidden layer; empty if they follow from the values
  Jet<T> adjoints_[2];
  simd::BufferOf<T> scales_, ones_;
};

Sweep* new_sweep(const Shape& shape, Precision precision) {
  if (precision == Precision::float32) return new PanelSweep<float>(shape);
  return new PanelSweep<double>(shape);
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::network {

HWY_EXPORT(new_sweep);

std::unique_ptr<Sweep> make_sweep(const Shape& shape, Precision precision) {
  return std::unique_ptr<Sweep>(HWY_DYNAMIC_DISPATCH(new_sweep)(shape, precision));
}

}  // namespace reprise::network
#endif
