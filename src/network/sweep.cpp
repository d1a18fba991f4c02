#include "network/sweep.h"

#include <algorithm>

#include "reprise/simd/instructions.h"

namespace reprise::network {
namespace {

using simd::Update;
using std::size_t;

/// Eight rows of a multiple of four numbers make whole blocks for the elementwise loops.
size_t stride_of(size_t units) { return simd::round_up(units, std::max<size_t>(4, simd::lanes())); }

size_t widest_layer(const Shape& shape) {
  return std::max(shape.outputs, std::ranges::max(shape.hidden));
}

/// Few enough points that a tile's arrays stay in the first cache. The gradient is summed tile by
/// tile, so this must not depend on the instruction set.
size_t choose_tile(const Shape& shape, size_t points) {
  const size_t widest = widest_layer(shape);
  return std::min<size_t>(simd::round_up(points, 8), widest <= 12 ? 24 : widest <= 24 ? 16 : 8);
}

}  // namespace

Sweep::Sweep(const Shape& shape, const DerivativeBatch& batch)
    : jet_(make_jet(batch.channels)),
      derivatives_(shape.activation, jet_.order + 1),
      points_(choose_tile(shape, batch.points.size())),
      incoming_(jet_.size() * points_ * stride_of(widest_layer(shape))),
      higher_levels_(jet_.order * incoming_.size()),
      arrays_(jet_.array_count()) {
  std::vector<int> widths = shape.hidden;
  widths.insert(widths.begin(), shape.inputs);
  widths.push_back(shape.outputs);
  for (size_t index = 0; index < widths.size(); ++index) {
    const size_t stride = stride_of(widths[index]), size = jet_.size() * points_ * stride;
    buffers_.push_back(
        {stride, record_size_, record_size_ + size, simd::Buffer(index > 0 ? size : 0)});
    record_size_ += index == 0 ? size : index + 1 < widths.size() ? 2 * size : 0;
  }
}

/// The inputs are a jet too: the coordinates, then a unit vector for each first derivative.
void Sweep::set_inputs(std::span<const expr::Point> points, double* record) const {
  const size_t stride = buffers_[0].stride;
  for (size_t p = 0; p < points_; ++p) {
    std::ranges::copy(points[std::min(p, points.size() - 1)], record + p * stride);
    for (size_t c = 1; c < jet_.first_layer.live; ++c) {
      std::ranges::copy(jet_.components[c][0].orders, record + (c * points_ + p) * stride);
    }
  }
}

size_t Sweep::name_arrays(size_t layer, double* arguments, double* record) {
  const LayerBuffers& buffers = buffers_[layer + 1];
  const size_t length = points_ * buffers.stride;
  for (size_t c = 0; c < jet_.size(); ++c) {
    arrays_[jet_.argument(c)] = arguments + c * length;
    arrays_[jet_.adjoint(c)] = &incoming_[c * length];
    arrays_[jet_.level(0, c)] = record + buffers.values + c * length;
    arrays_[jet_.level(1, c)] = record + buffers.slopes + c * length;
    for (int k = 2; k <= jet_.order + 1; ++k) {
      arrays_[jet_.level(k, c)] = &higher_levels_[(c * jet_.order + k - 2) * length];
    }
  }
  return length;
}

void Sweep::forward(std::span<const PaddedLayer> layers, std::span<const expr::Point> points,
                    bool for_backward, double* record, double* values) {
  set_inputs(points, record);
  for (size_t index = 0; index < layers.size(); ++index) {
    const PaddedLayer& layer = layers[index];
    if (!layer.has_bias && values == nullptr) return;
    const LayerBuffers& before = buffers_[index];
    const size_t stride = buffers_[index + 1].stride;
    simd::product(
        rows_of(index), layer.inputs, layer.units, {record + before.values, before.stride, 1},
        {layer.by_input[0], layer.by_input.stride()}, {incoming_.data(), stride}, Update::assign);
    if (!layer.has_bias) break;
    constexpr double one = 1;
    simd::product(points_, 1, layer.units, {&one, 0, 0}, {layer.by_input[layer.inputs], 0},
                  {incoming_.data(), stride}, Update::add);

    const size_t length = name_arrays(index, incoming_.data(), record);
    levels_.clear();
    for (int k = 0; k <= std::max(1, jet_.order + (for_backward ? 1 : 0)); ++k) {
      levels_.push_back(arrays_[jet_.level(k, 0)]);
    }
    derivatives_.evaluate(length, incoming_.data(), levels_);
    evaluate(rule_of(index).values, length, arrays_.data());
    if (for_backward) evaluate(rule_of(index).slopes, length, arrays_.data());
  }
  const size_t stride = buffers_.back().stride;
  for (size_t p = 0; p < points.size(); ++p) {
    for (const std::vector<Jet::Part>& parts : jet_.parts) {
      double sum = 0;
      for (const Jet::Part& part : parts) {
        sum += part.factor * incoming_[(part.component * points_ + p) * stride + part.output];
      }
      *values++ = sum;
    }
  }
}

void Sweep::backward(std::span<const PaddedLayer> layers, size_t first_layer, size_t count,
                     const double* seeds, size_t trained, double* record) {
  LayerBuffers& outputs = buffers_.back();
  std::ranges::fill(outputs.adjoints, 0);
  for (size_t p = 0; p < count; ++p, seeds += jet_.parts.size()) {
    for (size_t channel = 0; channel < trained; ++channel) {
      for (const Jet::Part& part : jet_.parts[channel]) {
        outputs.adjoints[(part.component * points_ + p) * outputs.stride + part.output] +=
            part.factor * seeds[channel];
      }
    }
  }
  for (size_t index = layers.size() - 1; index > first_layer; --index) {
    const PaddedLayer& layer = layers[index];
    const LayerBuffers& after = buffers_[index + 1];
    LayerBuffers& before = buffers_[index];
    simd::product(rows_of(index), layer.units, layer.inputs,
                  {after.adjoints.data(), after.stride, 1},
                  {layer.by_unit[0], layer.by_unit.stride()}, {incoming_.data(), before.stride},
                  Update::assign);
    const size_t length = name_arrays(index - 1, before.adjoints.data(), record);
    evaluate(rule_of(index - 1).adjoints, length, arrays_.data());
  }
}

void Sweep::gradient(PaddedLayer& layer, size_t index, const double* record, size_t first_row,
                     size_t row_step, size_t points, Update update) const {
  const LayerBuffers& before = buffers_[index];
  const LayerBuffers& after = buffers_[index + 1];
  simd::ByRows<const double> across{record + before.values + first_row * before.stride,
                                    row_step * before.stride};
  simd::ByRows<const double> along{after.adjoints.data() + first_row * after.stride,
                                   row_step * after.stride};
  if (layer.has_bias) {
    constexpr double one = 1;
    simd::product(1, points, layer.units, {&one, 0, 0}, along, {layer.bias_gradient[0], 0}, update);
  }
  if (layer.gradient_by_unit()) std::swap(across, along);
  simd::Matrix& result = layer.matrix_gradient;
  simd::product(result.rows(), rule_of(index).live * points, result.columns(),
                {across.data, 1, across.stride}, along, {result[0], result.stride()}, update);
}

void Sweep::add_gradient(PaddedLayer& layer, size_t index, const double* record) const {
  gradient(layer, index, record, 0, 1, points_, Update::add);
}

void Sweep::set_point_gradient(PaddedLayer& layer, size_t index, const double* record,
                               size_t point) const {
  gradient(layer, index, record, point, points_, 1, Update::assign);
}

}  // namespace reprise::network
