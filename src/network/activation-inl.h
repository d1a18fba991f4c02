// The deep kernel's activation functions, on the rows of a panel.
#if defined(REPRISE_NETWORK_ACTIVATION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_NETWORK_ACTIVATION_INL_H
#undef REPRISE_NETWORK_ACTIVATION_INL_H
#else
#define REPRISE_NETWORK_ACTIVATION_INL_H
#endif

#include <cmath>
#include <limits>
#include <numbers>
#include <type_traits>

#include <hwy/contrib/math/math-inl.h>

#include "network/panels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

/// Takes several vectors through each step before the next, so that no step waits for the last.
template <size_t Count, typename Step, typename... Later>
HWY_INLINE void for_each_vector(const Step& step, const Later&... later) {
  REPRISE_UNROLL
  for (size_t i = 0; i < Count; ++i) step(i);
  if constexpr (sizeof...(later) > 0) for_each_vector<Count>(later...);
}

/// exp(2 x) = 2 `half_power` (even + odd) / (even - odd), where that is a normal number. The ratio
/// is Pade's, which takes half the multiplications of a polynomial, and whose division the sigmoid
/// and tanh need anyway. NaN stays NaN. The error is that of changing x by an ulp or two.
template <typename T, size_t Count>
struct ExponentialRatios {
  VectorOf<T> half_power[Count], even[Count], odd[Count];

  explicit HWY_INLINE ExponentialRatios(const VectorOf<T> (&x)[Count]) {
    // x = h + k ln(2) / 2 with |h| <= ln(2) / 4. Adding `shift` leaves the exponent of 2^(k - 1) in
    // the last bits.
    constexpr int mantissa = std::numeric_limits<T>::digits - 1;
    constexpr T shift = T(3ULL << (mantissa - 1)) + (std::numeric_limits<T>::max_exponent - 2);
    const hn::RebindToUnsigned<TagOf<T>> bits;
    VectorOf<T> h[Count], square[Count];
    for_each_vector<Count>(
        [&](size_t i) HWY_ATTR {
          half_power[i] = hn::MulAdd(x[i], splat<T>(2 * std::numbers::log2e), splat<T>(shift));
        },
        [&](size_t i) HWY_ATTR {
          const auto k = half_power[i] - splat<T>(shift);
          h[i] = hn::NegMulAdd(k, splat<T>(std::numbers::ln2 / 2), x[i]);
          half_power[i] =
              hn::BitCast(TagOf<T>(), hn::ShiftLeft<mantissa>(hn::BitCast(bits, half_power[i])));
        },
        [&](size_t i) HWY_ATTR { square[i] = h[i] * h[i]; });
    // Convergents of Lambert's continued fraction for tanh(h) = odd / even.
    if constexpr (std::is_same_v<T, float>) {
      for_each_vector<Count>([&](size_t i) HWY_ATTR {
        even[i] = hn::MulAdd(square[i], splat<T>(6), splat<T>(15));
        odd[i] = h[i] * (square[i] + splat<T>(15));
      });
    } else {
      for_each_vector<Count>(
          [&](size_t i) HWY_ATTR {
            even[i] = hn::MulAdd(square[i], splat(1.0 / 21), splat(10));
            odd[i] = hn::MulAdd(square[i] + splat(60), square[i], splat(495));
          },
          [&](size_t i) HWY_ATTR {
            even[i] = hn::MulAdd(even[i], square[i], splat(225));
            odd[i] *= h[i];
          },
          [&](size_t i) HWY_ATTR { even[i] = hn::MulAdd(even[i], square[i], splat(495)); });
    }
  }

  /// 1 / (1 + exp(2 x)).
  HWY_INLINE VectorOf<T> sigmoid(size_t i) const {
    const auto below = even[i] - odd[i];
    return below / hn::MulAdd(half_power[i] + half_power[i], even[i] + odd[i], below);
  }
};

template <Activation Kind, size_t Count, typename T>
HWY_INLINE void activate_vectors(T* z) {
  constexpr size_t lanes = width_of<T>;
  // Past this, the result is within rounding of its limit. A Gaussian is then exactly 0, however
  // steep it is.
  const auto limit = splat<T>(sizeof(T) == sizeof(double) ? 39.5 : 20), half = splat<T>(0.5);
  VectorOf<T> x[Count];
  for_each_vector<Count>([&](size_t i) HWY_ATTR {
    x[i] = Kind == Activation::tanh ? load(z + i * lanes) : half * load(z + i * lanes);
    if constexpr (Kind != Activation::gaussian)
      x[i] = hn::IfThenElse(hn::Abs(x[i]) > limit, limit, hn::Abs(x[i]));
  });
  const ExponentialRatios<T, Count> ratios(x);
  for_each_vector<Count>([&](size_t i) HWY_ATTR {
    const auto power = ratios.half_power[i], even = ratios.even[i], odd = ratios.odd[i];
    const auto sum = even + odd, given = load(z + i * lanes);
    if constexpr (Kind == Activation::gaussian) {
      x[i] = hn::IfThenZeroElse(x[i] < hn::Neg(limit), (power + power) * sum / (even - odd));
    } else if constexpr (Kind == Activation::tanh) {
      x[i] = hn::MulAdd(power - half, sum, odd) / hn::MulAdd(power - half, sum, even);
      x[i] = hn::CopySignToAbs(x[i], given);
    } else {
      const auto lesser = ratios.sigmoid(i);
      x[i] = hn::IfThenElse(given < splat<T>(0), lesser, splat<T>(1) - lesser);
    }
    store(x[i], z + i * lanes);
  });
}

/// As many vectors at a time as the registers hold, since each is a long chain of operations.
template <Activation Kind, typename T>
HWY_NOINLINE HWY_FLATTEN void activate_exponentials(size_t count, T* z) {
  constexpr size_t most = width_of<T> == 16 ? 8 : 4;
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
    if (slopes != nullptr) store(hn::Cos(d, x), slopes + i);
    for (size_t j = i; !hn::AllTrue(d, in_range) && j < i + width_of<T>; ++j) {
      if (std::abs(z[j]) <= limit) continue;
      if (slopes != nullptr) slopes[j] = std::cos(z[j]);
      z[j] = std::sin(z[j]);
    }
  }
}

/// Replaces so many numbers z by f(z). Writes f'(z) too, unless that follows from f(z) or
/// `slopes` is null.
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
