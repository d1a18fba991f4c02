#include <algorithm>
#include <utility>

#include "network/sweep.h"
#include "reprise/network/kernel.h"

namespace reprise::network {
namespace {

using std::size_t;

class TiledKernel final : public LayeredKernel {
 public:
  TiledKernel(const Shape& shape, std::vector<DerivativeBatch> batches)
      : weight_count_(shape.weight_count()),
        layers_(make_layers(shape)),
        batches_(std::move(batches)) {
    size_t kept = 0;
    for (const DerivativeBatch& batch : batches_) {
      const Sweep& sweep = sweeps_.emplace_back(shape, batch);
      const size_t tiles = (batch.points.size() + sweep.tile_points() - 1) / sweep.tile_points();
      const size_t size = tiles * sweep.record_size();
      const bool keeps = batch.trained > 0 && kept + size <= most_kept;
      kept += records_.emplace_back(keeps ? size : 0).size();
      scratch_.resize(std::max(scratch_.size(), sweep.record_size()));
    }
  }

  size_t lanes() const override { return 1; }

  void forward(const double* weights, double* values) override {
    for (PaddedLayer& layer : layers_) layer.load(weights);
    for (size_t index = 0; index < batches_.size(); ++index) {
      for_each_tile(index, [&](auto points, size_t first_slot, double* record) {
        sweeps_[index].forward(layers_, points, !records_[index].empty(), record,
                               values + first_slot);
      });
    }
  }

  void backward(const double* /*weights*/, const double* adjoints, double* gradient) override {
    for (PaddedLayer& layer : layers_) {
      layer.matrix_gradient.set_zero();
      layer.bias_gradient.set_zero();
    }
    for (size_t index = 0; index < batches_.size(); ++index) {
      const size_t trained = batches_[index].trained;
      if (trained == 0) continue;
      Sweep& sweep = sweeps_[index];
      for_each_tile(index, [&](auto points, size_t first_slot, double* record) {
        if (records_[index].empty()) sweep.forward(layers_, points, true, record, nullptr);
        sweep.backward(layers_, 0, points.size(), adjoints + first_slot, trained, record);
        for (size_t l = 0; l < layers_.size(); ++l) sweep.add_gradient(layers_[l], l, record);
      });
    }
    std::fill_n(gradient, weight_count_, 0);
    for (const PaddedLayer& layer : layers_) layer.add_gradient_to(gradient);
  }

  void add_jacobian(const double* weights, size_t index, std::span<const std::uint32_t> points,
                    const double* seeds, const optim::Mask& columns, simd::Matrix& jacobian,
                    size_t first_row) override {
    for (PaddedLayer& layer : layers_) layer.load(weights);
    const DerivativeBatch& batch = batches_[index];
    Sweep& sweep = sweeps_[index];
    size_t first_layer = layers_.size() - 1;
    while (layers_[first_layer].first_weight > columns.blocks().front().first) --first_layer;
    std::vector<double> row(weight_count_);
    std::vector<expr::Point> tile;
    for (size_t first = 0; first < points.size(); first += tile.size()) {
      tile.resize(std::min(sweep.tile_points(), points.size() - first));
      for (size_t p = 0; p < tile.size(); ++p) tile[p] = batch.points[points[first + p]];
      sweep.forward(layers_, tile, first_layer + 1 < layers_.size(), scratch_.data(), nullptr);
      sweep.backward(layers_, first_layer, tile.size(), seeds + first * batch.channels.size(),
                     batch.trained, scratch_.data());
      for (size_t p = 0; p < tile.size(); ++p) {
        for (size_t l = first_layer; l < layers_.size(); ++l) {
          sweep.set_point_gradient(layers_[l], l, scratch_.data(), p);
          layers_[l].add_gradient_to(row.data());
        }
        double* entries = jacobian[first_row + first + p];
        for (const optim::Block& block : columns.blocks()) {
          simd::add_scaled(block.count, 1, &row[block.first], entries);
          entries += block.count;
        }
        std::fill(row.begin() + layers_[first_layer].first_weight, row.end(), 0);
      }
    }
  }

 private:
  /// Beyond so many doubles, tiles are computed again on backpropagation, and memory stays bounded.
  static constexpr size_t most_kept = 1 << 20;

  /// Calls `use` with each tile's points, first slot and record.
  template <typename Use>
  void for_each_tile(size_t index, const Use& use) {
    const DerivativeBatch& batch = batches_[index];
    const Sweep& sweep = sweeps_[index];
    const bool keeps = !records_[index].empty();
    double* record = keeps ? records_[index].data() : scratch_.data();
    for (size_t first = 0; first < batch.points.size(); first += sweep.tile_points()) {
      const size_t count = std::min(sweep.tile_points(), batch.points.size() - first);
      use(std::span(batch.points).subspan(first, count), batch.slot(first, 0), record);
      if (keeps) record += sweep.record_size();
    }
  }

  size_t weight_count_;
  std::vector<PaddedLayer> layers_;
  std::vector<DerivativeBatch> batches_;
  std::vector<Sweep> sweeps_;
  std::vector<simd::Buffer> records_;
  simd::Buffer scratch_;
};

}  // namespace

std::unique_ptr<LayeredKernel> make_layered_kernel(const Shape& shape,
                                                   std::vector<DerivativeBatch> batches) {
  return std::make_unique<TiledKernel>(shape, std::move(batches));
}

}  // namespace reprise::network
