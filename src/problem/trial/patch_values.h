#pragma once

#include <span>
#include <vector>

#include "problem/trial/patch.h"

namespace reprise::problem {

/// What the conditions on patches that give one unknown's value make of its trial solution G + F N.
struct PatchValues {
  /// Those that are `clamped` also give its flux. With `keeps_symmetry`, G is as even or periodic
  /// as its parts are, though steeper. Throws InputError.
  PatchValues(const Problem& problem, const LevelSets& sets,
              std::span<const PatchCondition* const> conditions,
              std::span<const PatchCondition* const> clamped, bool keeps_symmetry);

  /// G has the given values. Where one smooth formula has them on patches that meet, G is smooth
  /// there too. Between the others it is a mean, weighted by inverse distances.
  expr::Expr extension;

  /// F is 0 on the patches, with its slope where they are clamped.
  expr::Expr factor = 1.0;
};

/// Whether a linear formula is a multiple of one unknown, plus a rest.
bool is_value_condition(const expr::Expr& formula);

}  // namespace reprise::problem
