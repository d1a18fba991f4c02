// The sigmoid and its derivatives on vectors.
#if defined(REPRISE_NETWORK_SIGMOID_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_NETWORK_SIGMOID_INL_H
#undef REPRISE_NETWORK_SIGMOID_INL_H
#else
#define REPRISE_NETWORK_SIGMOID_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include <span>

#include "network/sigmoid.h"
#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;

/// Highway's Exp is good to 1 ulp up to here, and silently wrong far beyond.
inline constexpr double exp_limit = 700;

HWY_INLINE Vector bounded_exp(Vector x) {
  return hn::Exp(Tag(), hn::Min(hn::Max(x, splat(-exp_limit)), splat(exp_limit)));
}

/// To about 2 ulp. Exactly 0 below -700, and NaN for NaN.
HWY_INLINE Vector sigmoid(Vector z) {
  const Vector s = splat(1) / (splat(1) + bounded_exp(hn::Neg(z)));
  return hn::IfThenElse(hn::IsNaN(z), z, hn::IfThenZeroElse(z < splat(-exp_limit), s));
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
