#include <algorithm>
#include <cmath>

#include "reprise/base/fingerprint.h"
#include "reprise/optim/parametrization.h"
#include "reprise/simd/product.h"

namespace reprise::optim {
namespace {

/// The parameters are A as [rank][column], then B as [row][rank].
class LowRankCorrection final : public DerivedBlock {
 public:
  LowRankCorrection(Block matrix, std::size_t columns, std::size_t rank)
      : DerivedBlock(matrix, rank * (columns + matrix.count / columns)),
        rows_(matrix.count / columns),
        columns_(columns),
        rank_(rank) {}

  void begin(const double* start, double* parameters) const override {
    Random random(checksum(std::as_bytes(std::span(start, weights.count))));
    const double limit = 1 / std::sqrt(static_cast<double>(columns_));
    std::fill_n(parameters, parameter_count, 0);
    std::generate_n(parameters, rank_ * columns_, [&] { return random.uniform(-limit, limit); });
  }

  void derive(const double* start, const double* parameters, double* derived) const override {
    std::copy_n(start, weights.count, derived);
    const double* b = parameters + rank_ * columns_;
    for (std::size_t row = 0; row < rows_; ++row) {
      for (std::size_t k = 0; k < rank_; ++k)
        simd::add_scaled(columns_, *b++, parameters + k * columns_, derived + row * columns_);
    }
  }

  void pull_back(const double* parameters, const double* by_weights,
                 double* by_parameters) const override {
    std::fill_n(by_parameters, rank_ * columns_, 0);
    std::size_t b = rank_ * columns_;
    for (std::size_t row = 0; row < rows_; ++row, by_weights += columns_) {
      for (std::size_t k = 0; k < rank_; ++k, ++b) {
        simd::add_scaled(columns_, parameters[b], by_weights, by_parameters + k * columns_);
        by_parameters[b] = simd::dot(columns_, by_weights, parameters + k * columns_);
      }
    }
  }

  double operations() const override { return static_cast<double>(2 * rank_ * weights.count); }

 private:
  std::size_t rows_, columns_, rank_;
};

}  // namespace

std::shared_ptr<const DerivedBlock> low_rank_correction(Block matrix, std::size_t columns,
                                                        std::size_t rank) {
  return std::make_shared<LowRankCorrection>(matrix, columns, rank);
}

}  // namespace reprise::optim
