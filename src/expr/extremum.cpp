#include "reprise/expr/extremum.h"

#include <algorithm>
#include <cmath>

namespace reprise::expr {

/// A constant keeps an error up to this part of itself, since the identities of runs hold its bits.
constexpr double harmless_rounding = 1e-12;

Expr Extremum::formula() const {
  Expr result = (a + b + (is_max ? 1 : -1) * Expr::apply(Op::abs, a - b)) / 2;
  if (!a.is_constant() || !b.is_constant()) return result;
  const double exact = is_max ? std::max(a.value(), b.value()) : std::min(a.value(), b.value());
  return std::abs(result.value() - exact) <= harmless_rounding * std::abs(exact) ? result : exact;
}

std::optional<Extremum> as_extremum(const Expr& formula) {
  if (formula.op() != Op::divide || !formula.right().is(2)) return std::nullopt;
  const Expr& top = formula.left();
  if ((top.op() != Op::add && top.op() != Op::subtract) || top.right().op() != Op::abs)
    return std::nullopt;
  const Expr& gap = top.right().left();
  if (gap.op() != Op::subtract || top.left() != gap.left() + gap.right()) return std::nullopt;
  return Extremum{gap.left(), gap.right(), top.op() == Op::add};
}

}  // namespace reprise::expr
