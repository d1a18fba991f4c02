#pragma once

#include <functional>
#include <span>
#include <vector>

#include "reference/space.h"
#include "reference/structure.h"

namespace reprise::reference {

/// The elements along each axis, with their numbers of nodes. Along time, the breaks are where
/// steps must end, and the size is that of every step.
using Mesh = std::vector<Partition>;

/// Each unknown's coefficients in the product of its spaces.
using State = std::vector<Tensor>;

/// A formula that is to be 0 on a grid. An axis that it holds has that one coordinate.
struct ResidualTerm {
  expr::Expr formula;
  Axes grid;
};

/// The spaces and nodes of a mesh. Time, if there is any, is one step that runs from -1 to 1.
class Discretisation {
 public:
  Discretisation(const Structure& structure, Mesh mesh);

  const Structure& structure() const { return structure_; }
  const Mesh& mesh() const { return mesh_; }
  const std::vector<Space>& spaces(int unknown) const { return spaces_[unknown]; }

  /// The conditions on time, or else the equations and all other conditions: one equation for each
  /// coefficient that they determine.
  std::vector<ResidualTerm> residual_terms(const problem::Problem& problem, bool initial) const;

  State zero() const;

  /// The state that approximates some functions. Without a guess, that is 0.
  State fit(const Solution& solution) const;
  State fit(std::span<const expr::Expr> formulas) const;
  State fit_guess(const problem::Problem& problem) const;

  Solution solution(const State& state) const;

 private:
  State fit_values(const std::function<Tensor(int unknown, const Axes& grid)>& values) const;
  std::vector<double> widened_nodes(int axis, int unknown) const;

  Structure structure_;
  Mesh mesh_;
  Axes nodes_;
  std::vector<std::vector<Space>> spaces_;    // [unknown][axis]
  std::vector<std::vector<AxisMap>> series_;  // likewise
};

}  // namespace reprise::reference
