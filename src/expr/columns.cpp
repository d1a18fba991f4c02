#include "expr/columns.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/columns.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::expr::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;

/// Applies a function of vectors, whose last may be partly filled. Numbers outside [low, high] go
/// to the C library instead, and so does NaN.
template <typename Vectorised>
HWY_INLINE void apply(Op op, std::size_t count, const double* a, double* result, double low,
                      double high, const Vectorised& vectorised) {
  const auto apply_whole = [&](const double* from, double* to) HWY_ATTR {
    const Vector x = load(from);
    store(vectorised(x), to);
    if (hn::AllTrue(Tag(), hn::And(x >= splat(low), x <= splat(high)))) return;
    for (std::size_t j = 0; j < width; ++j) {
      if (!(from[j] >= low && from[j] <= high)) to[j] = function(op).value(from[j]);
    }
  };
  const std::size_t whole = count / width * width;
  for (std::size_t i = 0; i < whole; i += width) apply_whole(a + i, result + i);
  if (whole == count) return;
  double last[width], values[width];
  for (std::size_t j = 0; j < width; ++j) last[j] = a[std::min(whole + j, count - 1)];
  apply_whole(last, values);
  std::copy_n(values, count - whole, result + whole);
}

bool target_approximate(Op op, std::size_t count, const double* a, double* result) {
  constexpr double most_exponent = 700, most_angle = 39000;  // within Highway's stated ranges
  const Tag d;
  const auto within = [&](double low, double high, const auto& vectorised) HWY_ATTR {
    apply(op, count, a, result, low, high, vectorised);
    return true;
  };
  switch (op) {
    case Op::exp:
      return within(-most_exponent, most_exponent,
                    [&](Vector x) HWY_ATTR { return hn::Exp(d, x); });
    case Op::log: return within(DBL_MIN, DBL_MAX, [&](Vector x) HWY_ATTR { return hn::Log(d, x); });
    case Op::sin:
      return within(-most_angle, most_angle, [&](Vector x) HWY_ATTR { return hn::Sin(d, x); });
    case Op::cos:
      return within(-most_angle, most_angle, [&](Vector x) HWY_ATTR { return hn::Cos(d, x); });
    case Op::tanh:
      return within(-DBL_MAX, DBL_MAX, [&](Vector x) HWY_ATTR { return hn::Tanh(d, x); });
    case Op::sinh:
      return within(-most_exponent, most_exponent,
                    [&](Vector x) HWY_ATTR { return hn::Sinh(d, x); });
    case Op::cosh:
      return within(-most_exponent, most_exponent, [&](Vector x) HWY_ATTR {
        const Vector power = hn::Exp(d, x);
        return splat(0.5) * power + splat(0.5) / power;
      });
    default: return false;
  }
}

void target_operate(Op op, std::size_t count, const double* a, const double* b, double* result) {
  // The arithmetic is written once, for vectors and for the numbers left over.
  const auto arithmetic = [&](auto operation) HWY_ATTR {
    constexpr std::size_t block = 4 * width;
    std::size_t i = 0;
    for (; i + block <= count; i += block) {
      REPRISE_UNROLL
      for (std::size_t j = 0; j < block; j += width) {
        store(operation(load(a + i + j), load(b + i + j)), result + i + j);
      }
    }
    for (; i < count; ++i) result[i] = operation(a[i], b[i]);
  };
  switch (op) {
    case Op::add: return arithmetic([](auto x, auto y) HWY_ATTR { return x + y; });
    case Op::subtract: return arithmetic([](auto x, auto y) HWY_ATTR { return x - y; });
    case Op::multiply: return arithmetic([](auto x, auto y) HWY_ATTR { return x * y; });
    case Op::divide: return arithmetic([](auto x, auto y) HWY_ATTR { return x / y; });
    case Op::negate:
      for (std::size_t i = 0; i < count; ++i) result[i] = -a[i];
      return;
    case Op::sqrt:
      for (std::size_t i = 0; i < count; ++i) result[i] = std::sqrt(a[i]);
      return;
    case Op::abs:
      for (std::size_t i = 0; i < count; ++i) result[i] = std::abs(a[i]);
      return;
    case Op::sign:
      return apply(op, count, a, result, -HUGE_VAL, HUGE_VAL, [](Vector x) HWY_ATTR {
        return hn::IfThenElse(x == splat(0), x, hn::CopySignToAbs(splat(1), x));
      });
    case Op::power:
      for (std::size_t i = 0; i < count; ++i) result[i] = std::pow(a[i], b[i]);
      return;
    case Op::atan2:  // adding 0 keeps the sign of a zero out of it
      for (std::size_t i = 0; i < count; ++i) result[i] = std::atan2(a[i] + 0.0, b[i] + 0.0);
      return;
    case Op::where:
      for (std::size_t i = 0; i < count; ++i) result[i] = a[i] > 0 ? b[i] : 0 * a[i];
      return;
    default:
      // Along a grid's last axis, a function of the other variables sees one number many times.
      const auto value = function(op).value;
      for (std::size_t i = 0; i < count; ++i) {
        result[i] = i > 0 && a[i] == a[i - 1] && a[i] != 0 ? result[i - 1] : value(a[i]);
      }
  }
}

}  // namespace reprise::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::expr {

HWY_EXPORT(target_operate);
HWY_EXPORT(target_approximate);

bool approximate(Op op, std::size_t count, const double* operand, double* result) {
  return HWY_DYNAMIC_DISPATCH(target_approximate)(op, count, operand, result);
}

void operate(Op op, std::size_t count, const double* left, const double* right, double* result) {
  HWY_DYNAMIC_DISPATCH(target_operate)(op, count, left, right, result);
}

}  // namespace reprise::expr
#endif
