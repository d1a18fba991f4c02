#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "network/elementwise.h"
#include "network/jet.h"
#include "network/layers.h"
#include "reprise/simd/product.h"

namespace reprise::network {

/// Takes a tile of points through the layers and back, with the jet that a batch needs.
/// Every layer's data is a matrix with a row for each component and point, and a column for each
/// unit, so that the weights act on all components in one product.
class Sweep {
 public:
  Sweep(const Shape& shape, const DerivativeBatch& batch);

  std::size_t tile_points() const { return points_; }

  /// Doubles in what a tile's forward() leaves for its backward().
  std::size_t record_size() const { return record_size_; }

  /// Writes the channels' values, as [point][channel], unless `values` is null.
  void forward(std::span<const PaddedLayer> layers, std::span<const expr::Point> points,
               bool for_backward, double* record, double* values);

  /// Carries seeds, as [point][channel], back to the arguments of layers from `first_layer` on.
  /// Only the first `trained` channels count.
  void backward(std::span<const PaddedLayer> layers, std::size_t first_layer, std::size_t count,
                const double* seeds, std::size_t trained, double* record);

  /// After backward(): adds the whole tile's gradient to the layer's, or sets it to one point's.
  void add_gradient(PaddedLayer& layer, std::size_t index, const double* record) const;
  void set_point_gradient(PaddedLayer& layer, std::size_t index, const double* record,
                          std::size_t point) const;

 private:
  /// The matrices between two layers. Offsets are into a record.
  struct LayerBuffers {
    std::size_t stride;
    std::size_t values, slopes;
    simd::Buffer adjoints;  // of the arguments of the layer before
  };

  const ChainRule& rule_of(std::size_t layer) const {
    return layer == 0 ? jet_.first_layer : jet_.later_layers;
  }
  std::size_t rows_of(std::size_t layer) const { return rule_of(layer).live * points_; }
  void set_inputs(std::span<const expr::Point> points, double* record) const;

  /// Names the arrays of a hidden layer for the chain rule. Returns the length of each.
  std::size_t name_arrays(std::size_t layer, double* arguments, double* record);

  void gradient(PaddedLayer& layer, std::size_t index, const double* record, std::size_t first_row,
                std::size_t row_step, std::size_t points, simd::Update update) const;

  Jet jet_;
  Derivatives derivatives_;
  std::size_t points_, record_size_ = 0;
  std::vector<LayerBuffers> buffers_;  // before the first layer, and after each
  simd::Buffer incoming_;              // the product that enters a layer, from either side
  simd::Buffer higher_levels_;
  std::vector<double*> arrays_, levels_;
};

}  // namespace reprise::network
