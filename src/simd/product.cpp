#include "reprise/simd/product.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/product.cpp"
#include <hwy/foreach_target.h>

#include "simd/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::simd::HWY_NAMESPACE {

template <int Rows, int Vectors>
HWY_INLINE void block(std::size_t depth, Strided<> a, ByRows<const double> b, ByRows<double> c,
                      Update update) {
  // Subtraction negates C before and after, which is exact.
  const Vector sign = splat(update == Update::subtract ? -0.0 : 0.0);
  const auto entry = [&](int i, int j) { return c.data + i * c.stride + j * width; };
  multiply_block<Rows, Vectors>(
      depth, a, b,
      [&](int i, int j) HWY_ATTR {
        return update == Update::assign ? splat(0) : hn::Xor(sign, load(entry(i, j)));
      },
      [&](int i, int j, Vector sum) HWY_ATTR { store(hn::Xor(sign, sum), entry(i, j)); });
}

/// Some rows of C, in blocks as wide as the registers allow, then narrower ones.
template <int Rows, int Vectors>
HWY_NOINLINE void strip(std::size_t depth, std::size_t vectors, Strided<> a, ByRows<const double> b,
                        ByRows<double> c, Update update) {
  for (; vectors >= Vectors; vectors -= Vectors) {
    block<Rows, Vectors>(depth, a, b, c, update);
    b.data += Vectors * width;
    c.data += Vectors * width;
  }
  if constexpr (Vectors > 1) {
    if (vectors > 0) strip<Rows, Vectors / 2>(depth, vectors, a, b, c, update);
  }
}

void panel(std::size_t rows, std::size_t depth, std::size_t vectors, Strided<> a,
           ByRows<const double> b, ByRows<double> c, Update update) {
  while (rows > 0) {
    const std::size_t taken = rows >= 6 && rows != 8 ? 6 : rows >= 4 ? 4 : rows >= 2 ? 2 : 1;
    switch (taken) {
      case 6: strip<6, block_vectors>(depth, vectors, a, b, c, update); break;
      case 4: strip<4, block_vectors>(depth, vectors, a, b, c, update); break;
      case 2: strip<2, 4>(depth, vectors, a, b, c, update); break;
      default: strip<1, 8>(depth, vectors, a, b, c, update);
    }
    rows -= taken;
    a.data += taken * a.row_stride;
    c.data += taken * c.stride;
  }
}

void target_product(std::size_t rows, std::size_t depth, std::size_t columns, Strided<> a,
                    ByRows<const double> b, ByRows<double> c, Update update) {
  constexpr std::size_t deep = 128, across = 192;  // a panel of B that stays in the second cache
  std::size_t k = 0;
  do {
    for (std::size_t j = 0; j < columns; j += across) {
      panel(rows, std::min(deep, depth - k), (std::min(across, columns - j) + width - 1) / width,
            {a.data + k * a.column_stride, a.row_stride, a.column_stride},
            {b.data + k * b.stride + j, b.stride}, {c.data + j, c.stride}, update);
    }
    if (update == Update::assign) update = Update::add;
  } while ((k += deep) < depth);
}

double target_dot(std::size_t count, const double* x, const double* y) {
  constexpr std::size_t parts = 2 * max_lanes, vectors = parts / width;
  Vector sums[vectors];
  REPRISE_UNROLL
  for (Vector& sum : sums) sum = splat(0);
  std::size_t i = 0;
  for (; i + parts <= count; i += parts) {
    REPRISE_UNROLL
    for (std::size_t v = 0; v < vectors; ++v) {
      sums[v] = hn::MulAdd(load(x + i + v * width), load(y + i + v * width), sums[v]);
    }
  }
  double part[parts];
  REPRISE_UNROLL
  for (std::size_t v = 0; v < vectors; ++v) store(sums[v], part + v * width);
  REPRISE_UNROLL
  for (std::size_t half = parts / 2; half > 0; half /= 2) {
    REPRISE_UNROLL
    for (std::size_t j = 0; j < half; ++j) part[j] += part[j + half];
  }
  double rest = 0;
  for (; i < count; ++i) rest += x[i] * y[i];
  return part[0] + rest;
}

/// y += x * factors(tag, index), for whole vectors and then for single numbers.
template <typename Factors>
HWY_INLINE void multiply_add(std::size_t count, const Factors& factors, const double* x,
                             double* y) {
  std::size_t i = 0;
  const auto run = [&](auto d) HWY_ATTR {
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d))
      hn::StoreU(hn::MulAdd(factors(d, i), hn::LoadU(d, x + i), hn::LoadU(d, y + i)), d, y + i);
  };
  run(Tag());
  run(hn::CappedTag<double, 1>());
}

void target_add_scaled(std::size_t count, double factor, const double* x, double* y) {
  multiply_add(
      count, [=](auto d, std::size_t) HWY_ATTR { return hn::Set(d, factor); }, x, y);
}

void target_add_products(std::size_t count, const double* a, const double* b, double* y) {
  multiply_add(
      count, [=](auto d, std::size_t i) HWY_ATTR { return hn::LoadU(d, a + i); }, b, y);
}

}  // namespace reprise::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::simd {

HWY_EXPORT(target_product);
HWY_EXPORT(target_dot);
HWY_EXPORT(target_add_scaled);
HWY_EXPORT(target_add_products);

void product(std::size_t rows, std::size_t depth, std::size_t columns, Strided<> a,
             ByRows<const double> b, ByRows<double> c, Update update) {
  HWY_DYNAMIC_DISPATCH(target_product)(rows, depth, columns, a, b, c, update);
}

double dot(std::size_t count, const double* x, const double* y) {
  return HWY_DYNAMIC_DISPATCH(target_dot)(count, x, y);
}

void add_scaled(std::size_t count, double factor, const double* x, double* y) {
  HWY_DYNAMIC_DISPATCH(target_add_scaled)(count, factor, x, y);
}

void add_products(std::size_t count, const double* a, const double* b, double* y) {
  HWY_DYNAMIC_DISPATCH(target_add_products)(count, a, b, y);
}

}  // namespace reprise::simd
#endif
