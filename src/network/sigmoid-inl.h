// The sigmoid and its derivatives on vectors.
#if defined(REPRISE_NETWORK_SIGMOID_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_NETWORK_SIGMOID_INL_H
#undef REPRISE_NETWORK_SIGMOID_INL_H
#else
#define REPRISE_NETWORK_SIGMOID_INL_H
#endif

#include <array>
#include <numbers>
#include <span>

#include "network/sigmoid.h"
#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;

/// Exponentials are taken of nothing larger in size.
inline constexpr double exp_limit = 700;

/// exp of each vector, to about 1 ulp. Highway's own takes one vector at a time, which leaves the
/// processor waiting on a long chain; this is three times as fast in the kernels.
template <int Count>
HWY_INLINE void exponentiate(Vector (&x)[Count]) {
  // exp(x) = 2^k exp(r) with |r| <= ln(2) / 2. Adding `shift` leaves k in the lowest bits.
  constexpr double shift = 0x1.8p52;
  // ln(2) in two parts, so that k times the first is exact.
  constexpr double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
  constexpr int degree = 13;
  constexpr auto taylor = [] {
    std::array<double, degree + 1> terms{1};
    for (int n = 1; n <= degree; ++n) terms[n] = terms[n - 1] / n;
    return terms;
  }();
  Vector shifted[Count], r[Count];
  REPRISE_UNROLL
  for (int i = 0; i < Count; ++i) {
    shifted[i] = hn::MulAdd(x[i], splat(std::numbers::log2e), splat(shift));
    const Vector k = shifted[i] - splat(shift);
    r[i] = hn::NegMulAdd(k, splat(ln2_low), hn::NegMulAdd(k, splat(ln2_high), x[i]));
    x[i] = splat(taylor[degree]);
  }
  REPRISE_UNROLL
  for (int n = degree - 1; n >= 0; --n) {
    REPRISE_UNROLL
    for (int i = 0; i < Count; ++i) x[i] = hn::MulAdd(x[i], r[i], splat(taylor[n]));
  }
  const hn::RebindToUnsigned<Tag> bits;
  REPRISE_UNROLL
  for (int i = 0; i < Count; ++i) {
    const auto exponent = hn::ShiftLeft<52>(hn::BitCast(bits, shifted[i]));
    x[i] = hn::BitCast(Tag(), hn::BitCast(bits, x[i]) + exponent);
  }
}

/// The sigmoid of each vector, to about 2 ulp. Exactly 0 below -700, and NaN for NaN.
template <int Count>
HWY_INLINE void sigmoids(Vector (&z)[Count]) {
  Vector e[Count];
  REPRISE_UNROLL
  for (int i = 0; i < Count; ++i) {
    e[i] = hn::Min(hn::Max(hn::Neg(z[i]), splat(-exp_limit)), splat(exp_limit));
  }
  exponentiate(e);
  REPRISE_UNROLL
  for (int i = 0; i < Count; ++i) {
    const Vector s = hn::IfThenZeroElse(z[i] < splat(-exp_limit), splat(1) / (splat(1) + e[i]));
    z[i] = hn::IfThenElse(hn::IsNaN(z[i]), z[i], s);
  }
}

/// s' from s, and the variable of sigmoid_polynomial.
HWY_INLINE Vector slope_of(Vector s) { return hn::NegMulAdd(s, s, s); }
HWY_INLINE Vector centred(Vector s) { return splat(0.5) - s; }

HWY_INLINE Vector horner(std::span<const double> coefficients, Vector x) {
  Vector sum = splat(coefficients[0]);
  for (const double coefficient : coefficients.subspan(1)) {
    sum = hn::MulAdd(sum, x, splat(coefficient));
  }
  return sum;
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
