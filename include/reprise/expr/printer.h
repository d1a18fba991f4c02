#pragma once

#include <span>
#include <string>

#include "reprise/expr/expression.h"

namespace reprise::expr {

/// The formula as users write it. Numbers have that many significant digits; with 0, all of them,
/// and the text parses back to the same values but for rounding. Its length goes as
/// `formula.size()`.
std::string print(const Expr& formula, std::span<const std::string> variables,
                  std::span<const std::string> unknowns, int digits = 0);

}  // namespace reprise::expr
