#pragma once

#include "reprise/expr/expression.h"

/// Numbers that stand in for the unknowns or the normal, where only a formula's form matters.
namespace reprise::problem {

/// One number for every field, at which few coefficients vanish or have a pole.
expr::Expr at_any_state(const expr::Expr& formula);

/// An unrelated number for each field, as an arbitrary function has at a point.
expr::Expr with_unrelated_fields(const expr::Expr& formula);

/// A constant normal that lies along no axis and no diagonal.
expr::Expr with_some_normal(const expr::Expr& formula);

}  // namespace reprise::problem
