// The register block of every matrix product, for any number type.
#if defined(REPRISE_SIMD_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_SIMD_PRODUCT_INL_H
#undef REPRISE_SIMD_PRODUCT_INL_H
#else
#define REPRISE_SIMD_PRODUCT_INL_H
#endif

#include "reprise/simd/product.h"
#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::simd::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;

/// Vectors along a block of six rows. AVX-512 has twice the registers.
inline constexpr int block_vectors = width == 8 ? 4 : 2;

/// Rows x Vectors of A B, held in registers while the depth is run through. Entry (i, j) starts as
/// `start(i, j)`, and is handed to `finish(i, j, sum)`.
template <int Rows, int Vectors, typename T, typename Start, typename Finish>
HWY_INLINE void multiply_block(std::size_t depth, Strided<T> a, ByRows<const T> b,
                               const Start& start, const Finish& finish) {
  VectorOf<T> sums[Rows][Vectors];
  REPRISE_UNROLL
  for (int i = 0; i < Rows; ++i) {
    REPRISE_UNROLL
    for (int j = 0; j < Vectors; ++j) sums[i][j] = start(i, j);
  }
  for (std::size_t k = 0; k < depth; ++k, a.data += a.column_stride, b.data += b.stride) {
    VectorOf<T> right[Vectors];
    REPRISE_UNROLL
    for (int j = 0; j < Vectors; ++j) right[j] = load(b.data + j * width_of<T>);
    REPRISE_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const VectorOf<T> left = splat<T>(a.data[i * a.row_stride]);
      REPRISE_UNROLL
      for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(left, right[j], sums[i][j]);
    }
  }
  REPRISE_UNROLL
  for (int i = 0; i < Rows; ++i) {
    REPRISE_UNROLL
    for (int j = 0; j < Vectors; ++j) finish(i, j, sums[i][j]);
  }
}

}  // namespace reprise::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
