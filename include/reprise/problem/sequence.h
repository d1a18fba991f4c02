#pragma once

#include <cstdint>
#include <functional>

#include "reprise/expr/expression.h"

namespace reprise::problem {

/// Gives one point after another in the open unit cube. A key decides them, on any machine.
using UnitSequence = std::function<expr::Point()>;

/// Sobol's sequence, with Owen's (1995) scrambling of the digits. That keeps it even, and takes it
/// off the lattice of binary fractions, on which a wave can vanish or a coefficient have its pole.
UnitSequence sobol_sequence(int dimension, std::uint64_t key);

UnitSequence random_sequence(int dimension, std::uint64_t key);

/// Term `index` of a shifted Halton sequence, which fills the unit cube evenly.
expr::Point halton(int index, int dimension);

/// Those terms, from one on.
UnitSequence halton_sequence(int dimension, int first = 0);

}  // namespace reprise::problem
