#pragma once

#include <cstddef>
#include <span>

#include "reprise/simd/buffer.h"

namespace reprise::optim {

/// A symmetric matrix, of which the lower triangle is kept in square tiles, one row of them after
/// another. Its vectors have `order` entries.
class SymmetricMatrix {
 public:
  static constexpr std::size_t tile = simd::max_lanes;

  /// The change M <- scale M + a u' + b v', which must be symmetric as a whole.
  struct Update {
    double scale;
    const double *a, *u, *b, *v;
  };

  /// The identity, of an order that is rounded up to whole tiles.
  explicit SymmetricMatrix(std::size_t order);

  static double entry_count(double order) { return (order + tile) * (order + 2 * tile) / 2; }

  std::size_t order() const { return order_; }
  std::span<double> entries() { return entries_; }
  std::span<const double> entries() const { return entries_; }

  void set_identity();

  /// Changes the matrix and then multiplies x by it, in one pass, since reading a large one takes
  /// longer than the arithmetic. The bits do not depend on the vector width.
  void update_and_multiply(const Update& update, const double* x, double* product);

 private:
  std::size_t order_;
  simd::Buffer entries_;
};

}  // namespace reprise::optim
