#pragma once

#include <string>
#include <vector>

#include "reprise/problem/problem.h"

namespace reprise::problem {

/// A root, logarithm, quotient or the like that some values of the unknowns leave undefined.
struct Restriction {
  expr::Expr call;
  expr::Expr argument;
  expr::Expr margin;           // the call is defined where this is positive
  bool is_steep;               // whether its value or slope is infinite where the margin is 0
  const Condition* condition;  // that holds it; null for an equation
};

/// Those of the equations and then the conditions, each after those within its argument.
std::vector<Restriction> restrictions(const Problem& problem);

/// Names a restriction by its place in that list, and whether its margin was 0 or else negative.
/// Result files store these numbers.
constexpr int fault_code(int index, bool at_zero) { return 2 * index + (at_zero ? 1 : 0); }

/// The cause and the remedy, as sentences; empty if the problem has no such fault.
std::string explain_fault(const Problem& problem, int code);

}  // namespace reprise::problem
