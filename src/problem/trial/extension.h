#pragma once

// A trial solution uses the formulas of a boundary and its data all through the domain, where they
// may have a kink, a jump or a pole that no residual would show. These functions find such places,
// and give formulas that are the same on the boundary and smooth inside.

#include <optional>
#include <span>
#include <vector>

#include "problem/trial/level_sets.h"

namespace reprise::problem {

/// Thrown where a formula cannot be mended, since it is not smooth right up to its own boundary.
struct NotSmooth {
  expr::Point near;

  /// `what` names the part of the condition that is at fault.
  InputError error(const Problem& problem, const Statement& condition, const char* what) const;
};

/// A point of the domain at which a formula is not smooth. Points of the boundary at which
/// `vanishing` is 0 do not count.
std::optional<expr::Point> rough_point(const LevelSets& sets, const expr::Expr& formula,
                                       const expr::Expr& vanishing);

/// A formula with the same zeros and signs as a level, whose slope at those zeros is about 1. It
/// levels off before any place at which the level is not smooth.
expr::Expr smooth_level(const LevelSets& sets, const expr::Expr& given,
                        std::span<const expr::Point> on_level);

/// Values at points of a boundary, with the variables on which they and the boundary depend.
struct BoundaryValues {
  std::vector<expr::Point> points;
  std::vector<double> values;
  unsigned axes = 0;

  /// Adds enough points of each piece for a fit.
  void add(std::span<const Piece> pieces, const expr::Expr& formula, int dimension);

  /// Whether a formula has these values, but for rounding.
  bool agree_with(const expr::Expr& formula) const;
};

/// A polynomial of low degree that has those values, and does not swing far beyond them in the
/// domain. It is fitted to half of the points, and tested on all.
std::optional<expr::Expr> polynomial_through(const LevelSets& sets, const BoundaryValues& given);

/// The formula if it is smooth. Otherwise a polynomial that is the same on the pieces, or else the
/// formula faded to its mean before any place at which it is not smooth. `vanishing` is 0 on the
/// pieces, and has a peak of 1.
expr::Expr smooth_extension(const LevelSets& sets, const expr::Expr& formula,
                            std::span<const Piece> pieces, const expr::Expr& vanishing);

/// The terms, which are not negative, each times a polynomial, so that their sum is nearly 1. As
/// weights of a mean they then bring no steep quotient. Terms that vanish together stay as they
/// are.
std::vector<expr::Expr> summing_to_one(const LevelSets& sets, const std::vector<expr::Expr>& terms);

/// A bit for each variable on which the formula depends.
unsigned axes_of(const expr::Expr& formula);

}  // namespace reprise::problem
