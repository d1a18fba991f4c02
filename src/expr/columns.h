#pragma once

#include <cstddef>

#include "reprise/expr/expression.h"

namespace reprise::expr {

/// One operation on `count` numbers, with the same bits on every instruction set. An operation of
/// one operand ignores `right`. The result may overlap neither.
void operate(Op op, std::size_t count, const double* left, const double* right, double* result);

/// The same for the functions that Highway has. Returns false for all other operations.
bool approximate(Op op, std::size_t count, const double* operand, double* result);

}  // namespace reprise::expr
