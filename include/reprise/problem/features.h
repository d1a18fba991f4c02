#pragma once

#include <span>
#include <string>
#include <vector>

#include "reprise/expr/interval.h"
#include "reprise/problem/problem.h"

/// Steps, pulses and kinks in a problem's data. Two solvers can both miss one that falls between
/// their points, and so agree on a wrong solution. They are found from the formulas, by interval
/// arithmetic, and not by sampling.
namespace reprise::problem {

/// Any solver's first points see a cell that is at least this part of each axis.
inline constexpr double narrow_cell = 1.0 / 20;

struct Features {
  /// Along each axis, the rising coordinates inside the domain at which data are not analytic.
  std::vector<std::vector<double>> kinks;

  /// Along each axis: its ends, its kinks, and as many more rising coordinates as leave nothing
  /// hidden from a dozen samples between each two. None crowd toward a pole or a branch point,
  /// which looks the same at every scale and so cannot hide.
  std::vector<std::vector<double>> breaks;

  /// Cells, each far narrower than the domain along some axis, in which data must be sampled.
  std::vector<expr::Box> cells;

  /// A bound on what may be hidden even so, relative to the integral of the function that holds
  /// it, and where most of that lies. It is negligible unless a feature would need too many cells,
  /// as a thin layer does that runs across the axes.
  double unresolved = 0;
  expr::Point unresolved_at{};
};

/// Of formulas without fields.
Features find_features(const Domain& domain, std::span<const expr::Expr> functions);

/// Of the coefficients, sources and data of the equations, the conditions and any guess. Data on a
/// curved or slanted piece of the boundary give cells around it, but no kinks or breaks.
Features find_features(const Problem& problem);

/// About `count` points, as many in each cell, weighted by the roots of the parts of the domain's
/// volume that they stand for. There are none without cells.
Points points_in_features(const Domain& domain, const Features& features, std::size_t count);

/// The same, with enough points in each cell to show what it holds.
Points points_in_features(const Domain& domain, const Features& features);

/// The part of the domain's volume that a cell takes.
double volume_fraction(const Domain& domain, const expr::Box& cell);

/// Where the narrowest cell lies, and how narrow it is: "near t = 1234.5, within about 0.2".
/// There must be a cell.
std::string describe_narrowest(const Domain& domain, const Features& features);

/// Why `unresolved` is not negligible, to follow "because".
std::string describe_unresolved(const Problem& problem, const Features& features);

}  // namespace reprise::problem
