#include "optim/symmetric.h"

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optim/symmetric.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::optim::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;
using Update = SymmetricMatrix::Update;
constexpr std::size_t tile = SymmetricMatrix::tile;

/// The tiles left of the diagonal, in the rows from `first` on. Each entry serves its row and its
/// column. A row's sum is left in as many parts as a tile has columns.
HWY_INLINE void pass_tiles(std::size_t first, double* HWY_RESTRICT tiles, const Update& update,
                           const double* x, double* HWY_RESTRICT product, double (*parts)[tile]) {
  const Vector scale = splat(update.scale);
  const double *a = update.a + first, *b = update.b + first;
  for (std::size_t lane = 0; lane < tile; lane += width) {
    Vector sums[tile];
    REPRISE_UNROLL
    for (Vector& sum : sums) sum = splat(0);
    for (std::size_t left = 0; left < first; left += tile) {
      const std::size_t j = left + lane;
      const Vector u = load(update.u + j), v = load(update.v + j), across = load(x + j);
      Vector column = load(product + j);
      REPRISE_UNROLL
      for (std::size_t i = 0; i < tile; ++i) {
        double* place = tiles + (left + i) * tile + lane;
        const Vector entry =
            hn::MulAdd(scale, load(place), hn::MulAdd(splat(a[i]), u, splat(b[i]) * v));
        store(entry, place);
        sums[i] = hn::MulAdd(entry, across, sums[i]);
        column = hn::MulAdd(entry, splat(x[first + i]), column);
      }
      store(column, product + j);
    }
    REPRISE_UNROLL
    for (std::size_t i = 0; i < tile; ++i) store(sums[i], parts[i] + lane);
  }
}

void pass_matrix(std::size_t order, double* tiles, const Update& update, const double* x,
                 double* product) {
  for (std::size_t first = 0; first < order; first += tile) {
    double parts[tile][tile];
    pass_tiles(first, tiles, update, x, product, parts);
    tiles += first * tile;
    // The tile on the diagonal keeps only its lower half, or rounding would make it asymmetric.
    for (std::size_t i = first; i < first + tile; ++i, tiles += tile) {
      product[i] = std::accumulate(parts[i - first], parts[i - first] + tile, 0.0);
      for (std::size_t j = first; j <= i; ++j) {
        double& entry = tiles[j - first];
        entry = update.scale * entry + (update.a[i] * update.u[j] + update.b[i] * update.v[j]);
        product[i] += entry * x[j];
        if (j < i) product[j] += entry * x[i];
      }
    }
  }
}

}  // namespace reprise::optim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::optim {

HWY_EXPORT(pass_matrix);

SymmetricMatrix::SymmetricMatrix(std::size_t order) : order_(simd::round_up(order, tile)) {
  set_identity();
}

void SymmetricMatrix::set_identity() {
  entries_.assign(order_ * (order_ + tile) / 2, 0);
  for (std::size_t i = 0; i < order_; ++i) {
    const std::size_t end = (i / tile + 1) * tile;  // of this row of tiles
    entries_[end * (end + tile) / 2 - tile * tile + i % tile * (tile + 1)] = 1;
  }
}

void SymmetricMatrix::update_and_multiply(const Update& update, const double* x, double* product) {
  HWY_DYNAMIC_DISPATCH(pass_matrix)(order_, entries_.data(), update, x, product);
}

}  // namespace reprise::optim
#endif
