#include "network/sweep.h"

#include <algorithm>
#include <utility>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/sweep.cpp"
#include <hwy/foreach_target.h>

#include "network/activation-inl.h"
#include "network/radial-inl.h"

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
  Panels<T> values() { return {panel(0, 0), components_ * stride_}; }

 private:
  size_t stride_ = 0, components_ = 0;
  simd::BufferOf<T> data_;
};

template <typename T>
class PanelSweep final : public Sweep {
 public:
  explicit PanelSweep(const Shape& shape)
      : shape_(shape),
        first_(shape.fourier.count > 0 ? 1 : 0),
        last_(first_ + shape.hidden.size()),
        values_(last_ + 2),
        slopes_(last_),
        ones_(length, 1) {
    if (first_ > 0) layers_.push_back(shape.features());
    for (size_t index = first_; index <= last_; ++index)
      layers_.push_back(shape.layer(index - first_));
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

  void forward(const JetBatch& batch, std::span<const JetPasses> passes,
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
    backward(adjoints, stride, [&](const Factors& factors) HWY_ATTR {
      add_dots(factors.block.count / factors.columns, factors.columns, groups_ * factors.panels,
               factors.left, factors.right, packed + factors.block.first);
    });
  }

  void unpack(const double* packed, double* gradient) const override {
    for (size_t index = 0; index <= last_; ++index) {
      const Layer& layer = layers_[index];
      const optim::Block plain = is_radial_layer(index) ? layer.all() : layer.biases();
      if (!is_radial_layer(index))
        unpack_dots(layer.units, layer.inputs, packed + layer.first, gradient + layer.first);
      std::copy_n(packed + plain.first, plain.count, gradient + plain.first);
    }
  }

  void add_jacobian(const double* adjoints, size_t stride, simd::Matrix& jacobian,
                    size_t first_row) override {
    backward(adjoints, stride, [&](const Factors& factors) HWY_ATTR {
      trained_->for_each_overlap(factors.block, [&](optim::Block part, size_t column) HWY_ATTR {
        add_point_products({part.first - factors.block.first, part.count}, factors.columns,
                           factors.panels, factors.left, factors.right, points_,
                           {jacobian[first_row] + column, jacobian.stride()});
      });
    });
  }

 private:
  static constexpr size_t length = row_length<T>;

  /// At a point, the derivative by entry (i, j) of a block of weights is the sum, over so many
  /// panels, of row i of the left one times row j of the right one.
  struct Factors {
    optim::Block block;
    size_t columns, panels;
    Panels<T> left, right;
  };

  void begin(const JetBatch& batch, std::span<const JetPasses> passes, size_t points,
             const optim::Mask* trained) {
    batch_ = &batch;
    passes_ = passes;
    trained_ = trained;
    points_ = points;
    groups_ = (points + length - 1) / length;
    components_ = batch.components.size();
    lowest_ = first_;
    while (lowest_ <= last_ && (trained == nullptr || !trained->touches(layers_[lowest_].all())))
      ++lowest_;
    const size_t kept = trained == nullptr ? 1 : groups_;
    values_[0].lay_out(layers_[0].inputs + (is_radial(shape_.activation) ? 1 : 0), kept,
                       components_);
    for (size_t index = 0; index <= last_; ++index) {
      values_[index + 1].lay_out(layers_[index].units, kept, components_);
      if (index < last_ && !has_slopes_from_values(passes_of(index).activation))
        slopes_[index].lay_out(layers_[index].units, kept, components_);
    }
    for (size_t i = 0; i < passes.size(); ++i)
      scales_[i].resize(kept * passes[i].rule.scales.size() * length);
  }

  template <typename Use>
  HWY_INLINE void for_each_channel(const Use& use) const {
    for (size_t c = 0, channel = 0; c < components_; ++c) {
      for (size_t output = 0; output < layers_.back().units; ++output) use(c, output, channel++);
    }
  }

  size_t kind_of(size_t layer) const { return layer < first_ ? 1 : 0; }
  const JetPasses& passes_of(size_t layer) const { return passes_[kind_of(layer)]; }

  T* scales_of(size_t kind, size_t group) {
    return scales_[kind].data() + group * passes_[kind].rule.scales.size() * length;
  }

  bool is_radial_layer(size_t index) const { return index == 0 && is_radial(shape_.activation); }
  RadialLayer<T> radial_layer(size_t group) {
    return {layers_[0], shape_.activation, weights_, components_, values_[0].panels(group)};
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
    for (size_t c = 1; c < components_ && is_radial_layer(0); ++c) {
      fill(values_[0].panel(place, c) + axes * length, [&](size_t point) {
        double sum = 0;
        for (const Partial& term : batch_->components[c].terms) {
          if (expr::total(term.orders) != 2 || std::ranges::max(term.orders) != 2) continue;
          sum += term.factor *
                 (term.coefficient < 0 ? 1 : batch_->coefficients[term.coefficient][point]);
        }
        return sum;
      });
    }
    for (size_t kind = 0; kind < passes_.size(); ++kind) {
      for (T* row = scales_of(kind, place); const Scale& scale : passes_[kind].rule.scales)
        fill_scale(std::exchange(row, row + length), scale);
    }
  }

  static void fill_row(T* row, double value) {
    for (size_t p = 0; p < length; p += width_of<T>) store(splat<T>(value), row + p);
  }

  void forward_layer(size_t index, size_t group) {
    const Layer& layer = layers_[index];
    if (is_radial_layer(index))
      radial_layer(group).forward(values_[1].panel(group, 0), values_[1].panels().stride);
    for (size_t c = 0; c < components_ && !is_radial_layer(index); ++c) {
      multiply<T>(layer.units, layer.inputs, {weights_ + layer.first, layer.inputs, 1},
                  c == 0 && layer.has_biases ? weights_ + layer.biases().first : nullptr,
                  values_[index].panel(group, c), values_[index + 1].panel(group, c));
    }
    if (index == last_) return;
    const LayerJets<T> jets = jets_of(index, group, nullptr);
    const JetPasses& passes = passes_of(index);
    const bool needs_slopes = components_ > 1 || trained_ != nullptr;
    activate<T>(passes.activation, layer.units * length, jets.values,
                needs_slopes ? jets.slopes : nullptr);
    if (components_ > 1) passes.in<T>().forward(passes, jets);
  }

  LayerJets<T> jets_of(size_t index, size_t group, T* adjoints) {
    Jet<T>& values = values_[index + 1];
    return {layers_[index].units,
            values.panels().stride,
            values.panel(group, 0),
            slopes_[index].panel(group, 0),
            adjoints,
            scales_of(kind_of(index), group)};
  }

  /// Shows `use` the factors of each block that has trained weights.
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
      const Panels<T> ones{ones_.data(), 0};
      if (is_radial_layer(index)) {
        radial_rows_.lay_out(layer.all().count, groups_, 1);
        for (size_t group = 0; group < groups_; ++group)
          radial_layer(group).backward(above->panels(group), radial_rows_.panel(group, 0));
        return use({layer.all(), 1, 1, radial_rows_.panels(), ones});
      }
      if (trained_->touches(layer.matrix()))
        use({layer.matrix(), layer.inputs, components_, above->panels(), values_[index].panels()});
      if (trained_->touches(layer.biases())) use({layer.biases(), 1, 1, above->values(), ones});
      if (index == lowest_) break;
      below->lay_out(layer.inputs, groups_, components_);
      for (size_t group = 0; group < groups_; ++group) {
        for (size_t c = 0; c < components_; ++c) {
          multiply<T>(layer.inputs, layer.units, {weights_ + layer.first, 1, layer.inputs}, nullptr,
                      above->panel(group, c), below->panel(group, c));
        }
        passes_[0].template in<T>().backward(passes_[0],
                                             jets_of(index - 1, group, below->panel(group, 0)));
      }
    }
  }

  Shape shape_;
  size_t first_, last_;  // the first hidden layer, and the output layer
  std::vector<Layer> layers_;
  const T* weights_ = nullptr;
  simd::BufferOf<T> rounded_;

  // The tile.
  const JetBatch* batch_ = nullptr;
  std::span<const JetPasses> passes_;
  const optim::Mask* trained_ = nullptr;
  size_t points_ = 0, groups_ = 0, components_ = 0;
  size_t lowest_ = 0;  // the first layer with trained weights

  std::vector<Jet<T>> values_;  // the inputs, then each layer's
  std::vector<Jet<T>> slopes_;  // by hidden layer; empty if they follow from the values
  Jet<T> adjoints_[2], radial_rows_;
  simd::BufferOf<T> scales_[2], ones_;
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
