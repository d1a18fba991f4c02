// What the deep kernel does to each unit at each point: the activation, and the chain rule.
#if defined(REPRISE_NETWORK_UNITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_NETWORK_UNITS_INL_H
#undef REPRISE_NETWORK_UNITS_INL_H
#else
#define REPRISE_NETWORK_UNITS_INL_H
#endif

#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>

#include <hwy/contrib/math/math-inl.h>

#include "network/panels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

/// exp(x) - 1 of each vector, for 0 <= x < 80. NaN stays NaN. The error is that of changing x by an
/// ulp or two.
template <typename T, size_t Count>
HWY_INLINE void exp_minus_one(VectorOf<T> (&x)[Count]) {
  // exp(x) = 2^k exp(r) with |r| <= ln(2) / 2. Adding `shift` leaves k's exponent in the last bits.
  constexpr int mantissa = std::numeric_limits<T>::digits - 1, degree = mantissa > 23 ? 12 : 7;
  constexpr T shift = T(3ULL << (mantissa - 1)) + (std::numeric_limits<T>::max_exponent - 1);
  constexpr auto taylor = [] {
    std::array<double, degree + 1> terms{1};
    for (int n = 1; n <= degree; ++n) terms[n] = terms[n - 1] / n;
    return terms;
  }();
  const hn::RebindToUnsigned<TagOf<T>> bits;
  VectorOf<T> power[Count], r[Count];
  REPRISE_UNROLL
  for (size_t i = 0; i < Count; ++i) {
    const auto shifted = hn::MulAdd(x[i], splat<T>(std::numbers::log2e), splat<T>(shift));
    r[i] = hn::NegMulAdd(shifted - splat<T>(shift), splat<T>(std::numbers::ln2), x[i]);
    power[i] = hn::BitCast(TagOf<T>(), hn::ShiftLeft<mantissa>(hn::BitCast(bits, shifted)));
    x[i] = splat<T>(taylor[degree]);
  }
  REPRISE_UNROLL
  for (int n = degree - 1; n >= 1; --n) {
    REPRISE_UNROLL
    for (size_t i = 0; i < Count; ++i) x[i] = hn::MulAdd(x[i], r[i], splat<T>(taylor[n]));
  }
  REPRISE_UNROLL
  for (size_t i = 0; i < Count; ++i)
    x[i] = hn::MulAdd(x[i], r[i] * power[i], power[i] - splat<T>(1));
}

/// From so many numbers z: a = f(z), s = f'(z), and in place of z the g of chain_rule.h.
template <Activation Kind, typename T>
HWY_NOINLINE void activate_sigmoids(size_t count, T* z, T* a, T* s) {
  constexpr size_t together = 4, lanes = width_of<T>;
  constexpr bool is_tanh = Kind == Activation::tanh;
  // Past this, the result is within rounding of its limit, and no slope is subnormal yet.
  const auto limit = splat<T>(sizeof(T) == sizeof(double) ? 79 : 40), one = splat<T>(1);
  for (size_t first = 0; first < count; first += together * lanes) {
    VectorOf<T> e[together];
    REPRISE_UNROLL
    for (size_t i = 0; i < together; ++i) {
      e[i] = hn::Abs(load(z + first + i * lanes));
      if constexpr (is_tanh) e[i] += e[i];
      e[i] = hn::IfThenElse(e[i] > limit, limit, e[i]);
    }
    exp_minus_one<T>(e);
    REPRISE_UNROLL
    for (size_t i = 0, at = first; i < together; ++i, at += lanes) {
      if constexpr (is_tanh) {
        const auto value = hn::CopySignToAbs(e[i] / (e[i] + splat<T>(2)), load(z + at));
        store(value, a + at);
        store(hn::NegMulAdd(value, value, one), s + at);
        store(hn::Neg(value + value), z + at);
      } else {
        const auto lesser = one / (e[i] + splat<T>(2));
        const auto value = hn::IfThenElse(load(z + at) < splat<T>(0), lesser, one - lesser);
        store(value, a + at);
        store(hn::NegMulAdd(lesser, lesser, lesser), s + at);
        store(one - (value + value), z + at);
      }
    }
  }
}

template <typename T>
HWY_NOINLINE void activate_sines(size_t count, T* z, T* a, T* s) {
  constexpr T limit = 39000;  // of the range in which Highway promises 3 ulp
  const TagOf<T> d;
  for (size_t i = 0; i < count; i += width_of<T>) {
    const auto in_range = hn::Abs(load(z + i)) <= splat<T>(limit);
    const auto x = hn::IfThenElseZero(in_range, load(z + i));
    store(hn::Sin(d, x), a + i);
    store(hn::Cos(d, x), s + i);
    for (size_t j = i; !hn::AllTrue(d, in_range) && j < i + width_of<T>; ++j) {
      if (std::abs(z[j]) <= limit) continue;
      a[j] = std::sin(z[j]);
      s[j] = std::cos(z[j]);
    }
    store(hn::Neg(load(a + i)), z + i);
  }
}

template <typename T>
void activate(Activation kind, size_t count, T* z, T* a, T* s) {
  switch (kind) {
    case Activation::sigmoid: return activate_sigmoids<Activation::sigmoid>(count, z, a, s);
    case Activation::tanh: return activate_sigmoids<Activation::tanh>(count, z, a, s);
    case Activation::sin: return activate_sines(count, z, a, s);
  }
}

/// The sums on `Vectors` vectors of each array, from `first` on.
template <size_t Vectors, typename T>
HWY_INLINE void evaluate_block(std::span<const Sum> sums, T* const* arrays, const T* scales,
                               size_t first) {
  constexpr size_t lanes = width_of<T>;
  for (const Sum& sum : sums) {
    const Product* product = sum.products.data();
    const Product* const end = product + sum.products.size();
    const T *left = arrays[product->left] + first, *right = arrays[product->right] + first;
    VectorOf<T> total[Vectors];
    REPRISE_UNROLL
    for (size_t v = 0; v < Vectors; ++v)
      total[v] = load(left + v * lanes) * load(right + v * lanes);
    while (++product != end) {
      left = arrays[product->left] + first;
      right = arrays[product->right] + first;
      if (product->scale < 0) {
        REPRISE_UNROLL
        for (size_t v = 0; v < Vectors; ++v)
          total[v] = hn::MulAdd(load(left + v * lanes), load(right + v * lanes), total[v]);
        continue;
      }
      const T* scale = scales + product->scale * row_length<T> + first % row_length<T>;
      REPRISE_UNROLL
      for (size_t v = 0; v < Vectors; ++v) {
        total[v] = hn::MulAdd(load(scale + v * lanes % row_length<T>) * load(left + v * lanes),
                              load(right + v * lanes), total[v]);
      }
    }
    T* const result = arrays[sum.result] + first;
    REPRISE_UNROLL
    for (size_t v = 0; v < Vectors; ++v) store(total[v], result + v * lanes);
  }
}

/// The sums on the first `count` numbers of some panels. The scales are rows.
template <typename T>
HWY_NOINLINE void evaluate(std::span<const Sum> sums, size_t count, T* const* arrays,
                           const T* scales) {
  constexpr size_t vectors = 8, block = vectors * width_of<T>;
  size_t first = 0;
  for (; first + block <= count; first += block)
    evaluate_block<vectors>(sums, arrays, scales, first);
  if constexpr (block > row_length<T>) {
    if (first < count) evaluate_block<vectors / 2>(sums, arrays, scales, first);
  }
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
