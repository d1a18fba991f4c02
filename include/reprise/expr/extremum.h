#pragma once

#include <optional>

#include "reprise/expr/expression.h"

namespace reprise::expr {

/// min(a, b) or max(a, b). It is built as (a + b -+ abs(a - b)) / 2, so that its kink is that of an
/// abs. Its rounding error therefore goes by the larger of the two.
struct Extremum {
  Expr a, b;
  bool is_max;

  Expr formula() const;
};

/// The arguments of a formula that was built so.
std::optional<Extremum> as_extremum(const Expr& formula);

}  // namespace reprise::expr
