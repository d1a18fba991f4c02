#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "reprise/expr/expression.h"

namespace reprise::expr {

/// The numbers from `low` to `high`, which may be infinite. Both are NaN if there are none.
struct Interval {
  double low = 0, high = 0;

  double width() const { return high > low ? high - low : 0; }
  double middle() const { return low / 2 + high / 2; }
  bool contains(double x) const { return low <= x && x <= high; }

  /// The largest and the smallest absolute value.
  double magnitude() const { return std::max(-low, high); }
  double mignitude() const { return std::max({low, -high, 0.0}); }
};

/// An interval for each variable.
using Box = std::array<Interval, max_variables>;

/// The values that an operation takes on intervals, where it has any. `right` is ignored by those
/// of one operand, and an exponent must be a single number. 0 times infinity is 0. The ends are
/// rounded to nearest, so the bounds hold to rounding.
Interval range_of(Op op, Interval left, Interval right = {});

inline Interval operator+(Interval a, Interval b) { return range_of(Op::add, a, b); }
inline Interval operator-(Interval a, Interval b) { return range_of(Op::subtract, a, b); }
inline Interval operator*(Interval a, Interval b) { return range_of(Op::multiply, a, b); }
inline Interval operator/(Interval a, Interval b) { return range_of(Op::divide, a, b); }

}  // namespace reprise::expr
