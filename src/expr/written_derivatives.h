#pragma once

#include "expr/cursor.h"

/// The derivatives that a text takes, by a suffix, a prime or diff().
namespace reprise::expr {

void check_order(const Cursor& cursor, double order, const Token& at);

/// Takes one derivative, and lists it in the scope for the checks of jumps. `written` is the
/// formula before any of the derivatives that are taken with this one.
Expr differentiate(const Cursor& cursor, const Expr& formula, const Expr& written, int axis,
                   const Token& at);

}  // namespace reprise::expr
