#include "reprise/network/forward.h"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "network/one_layer.h"
#include "network/sweep.h"

namespace reprise::network {
namespace {

/// Takes any network through the deep kernel's sweep, with a jet of plain derivatives.
class JetFunction {
 public:
  JetFunction(const Shape& shape, Precision precision, std::span<const double> weights,
              std::span<const Derivative> derivatives)
      : shape_(shape),
        precision_(precision),
        weights_(std::make_shared<const Weights>(weights.begin(), weights.end())) {
    std::set<expr::Orders> carried;
    for (const Derivative& derivative : derivatives) {
      carried.insert(derivative.orders);
      add_lower_derivatives(derivative.orders, carried);
    }
    for (const expr::Orders& orders : carried) batch_.components.push_back({{{orders}}});
    for (const auto& [output, orders, factor] : derivatives) {
      const auto component = std::distance(carried.begin(), carried.find(orders));
      readings_.push_back({std::size_t(component * shape.outputs + output), factor});
    }
    passes_ = passes_for(shape, batch_);
    batch_.points.resize(tile);
    std::iota(indices_.begin(), indices_.end(), 0);
  }

  void operator()(std::size_t count, InputColumns inputs, OutputColumns outputs) {
    if (!sweep_.own) {
      sweep_.own = make_sweep(shape_, precision_);
      sweep_.own->set_weights(weights_->data());
      values_.resize(batch_.components.size() * shape_.outputs * tile);
    }
    for (std::size_t first = 0; first < count; first += tile) {
      const std::size_t size = std::min(tile, count - first);
      for (std::size_t axis = 0; axis < inputs.size(); ++axis) {
        for (std::size_t i = 0; i < size; ++i) batch_.points[i][axis] = inputs[axis][first + i];
      }
      sweep_.own->forward(batch_, passes_, std::span(indices_).first(size), nullptr, values_.data(),
                          tile);
      for (std::size_t index = 0; const auto [channel, factor] : readings_) {
        const double* from = &values_[channel * tile];
        double* to = outputs[index++] + first;
        for (std::size_t i = 0; i < size; ++i) to[i] = factor * from[i];
      }
    }
  }

 private:
  static constexpr std::size_t tile = 2 * group_points(Precision::float32);

  struct Reading {
    std::size_t channel;
    double factor;
  };

  /// A copy starts without one, since a sweep serves one thread.
  struct LazySweep {
    LazySweep() = default;
    LazySweep(const LazySweep& /*other*/) {}
    std::unique_ptr<Sweep> own;
  };

  Shape shape_;
  Precision precision_;
  std::shared_ptr<const Weights> weights_;
  JetBatch batch_;
  std::vector<JetPasses> passes_;
  std::vector<Reading> readings_;
  std::array<std::uint32_t, tile> indices_{};
  LazySweep sweep_;
  simd::Buffer values_;
};

}  // namespace

ColumnFunction forward_function(const Shape& shape, Precision precision,
                                std::span<const double> weights,
                                std::span<const Derivative> derivatives) {
  if (shape.hidden.size() == 1 && shape.fourier.count == 0 && !is_radial(shape.activation))
    return one_layer_function(shape, precision, weights, derivatives);
  return JetFunction(shape, precision, weights, derivatives);
}

}  // namespace reprise::network
