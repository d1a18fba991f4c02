// The deep kernel's activation functions, on the rows of a panel.
#if defined(REPRISE_NETWORK_ACTIVATION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_NETWORK_ACTIVATION_INL_H
#undef REPRISE_NETWORK_ACTIVATION_INL_H
#else
#define REPRISE_NETWORK_ACTIVATION_INL_H
#endif

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include <hwy/contrib/math/math-inl.h>

#include "network/panels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

/// exp(x) - `less` of each vector, where exp(x) is a normal number. NaN stays NaN. The error is
/// that of changing x by an ulp or two.
template <typename T, size_t Count>
HWY_INLINE void exponentiate_less(int less, VectorOf<T> (&x)[Count]) {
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
    x[i] = hn::MulAdd(x[i], r[i] * power[i], power[i] - splat<T>(less));
}

template <Activation Kind, size_t Count, typename T>
HWY_INLINE void activate_vectors(T* z) {
  constexpr size_t lanes = width_of<T>;
  // Past this, the result is within rounding of its limit. A Gaussian is then exactly 0, however
  // steep it is.
  const auto limit = splat<T>(sizeof(T) == sizeof(double) ? 79 : 40), one = splat<T>(1);
  VectorOf<T> e[Count];
  REPRISE_UNROLL
  for (size_t i = 0; i < Count; ++i) {
    e[i] = load(z + i * lanes);
    if constexpr (Kind != Activation::gaussian) {
      e[i] = hn::Abs(Kind == Activation::tanh ? e[i] + e[i] : e[i]);
      e[i] = hn::IfThenElse(e[i] > limit, limit, e[i]);
    }
  }
  exponentiate_less<T>(Kind == Activation::gaussian ? 0 : 1, e);
  REPRISE_UNROLL
  for (size_t i = 0; i < Count; ++i, z += lanes) {
    if constexpr (Kind == Activation::tanh) {
      store(hn::CopySignToAbs(e[i] / (e[i] + splat<T>(2)), load(z)), z);
    } else if constexpr (Kind == Activation::sigmoid) {
      const auto lesser = one / (e[i] + splat<T>(2));
      store(hn::IfThenElse(load(z) < splat<T>(0), lesser, one - lesser), z);
    } else {
      store(hn::IfThenZeroElse(load(z) < hn::Neg(limit), e[i]), z);
    }
  }
}

/// As many vectors at a time as the registers hold, since each is a long chain of operations.
template <Activation Kind, typename T>
HWY_NOINLINE void activate_exponentials(size_t count, T* z) {
  constexpr size_t most = width == 8 ? 8 : 4;
  size_t done = 0;
  for (; done + most * width_of<T> <= count; done += most * width_of<T>)
    activate_vectors<Kind, most>(z + done);
  if constexpr (most > 4) {
    if (done < count) activate_vectors<Kind, 4>(z + done);
  }
}

template <typename T>
HWY_NOINLINE void activate_sines(size_t count, T* z, T* slopes) {
  constexpr T limit = 39000;  // of the range in which Highway promises 3 ulp
  const TagOf<T> d;
  for (size_t i = 0; i < count; i += width_of<T>) {
    const auto x = load(z + i);
    const auto in_range = hn::Abs(x) <= splat<T>(limit);
    store(hn::IfThenElse(in_range, hn::Sin(d, x), x), z + i);
    store(hn::Cos(d, x), slopes + i);
    for (size_t j = i; !hn::AllTrue(d, in_range) && j < i + width_of<T>; ++j) {
      if (std::abs(z[j]) <= limit) continue;
      slopes[j] = std::cos(z[j]);
      z[j] = std::sin(z[j]);
    }
  }
}

/// Replaces so many numbers z by f(z). Writes f'(z) too, unless that follows from f(z).
template <typename T>
void activate(Activation kind, size_t count, T* z, T* slopes) {
  switch (kind) {
    case Activation::sigmoid: return activate_exponentials<Activation::sigmoid>(count, z);
    case Activation::tanh: return activate_exponentials<Activation::tanh>(count, z);
    case Activation::sin: return activate_sines(count, z, slopes);
    case Activation::gaussian: return activate_exponentials<Activation::gaussian>(count, z);
    case Activation::multiquadric:
      for (size_t i = 0; i < count; i += width_of<T>) store(hn::Sqrt(load(z + i)), z + i);
  }
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
