#pragma once

#include <optional>

#include "reference/discretisation.h"
#include "reference/poles.h"
#include "reference/work_budget.h"

namespace reprise::reference {

/// Solves a problem without a time axis, on one mesh at a time. What it is given must outlive it.
class SteadySolver {
 public:
  SteadySolver(const problem::Problem& problem, const Structure& structure, WorkBudget& budget)
      : problem_(problem), structure_(structure), budget_(budget), poles_(problem) {}

  /// Newton's method starts from `start` unless that is empty; then from the guess, or from simple
  /// functions in turn. Gives nothing if it fails, or finds only a solution that crosses a pole.
  std::optional<Solution> solve(const Mesh& mesh, const Solution& start, double tolerance) {
    return solve(problem_, mesh, start, tolerance);
  }

  /// A rough solution of a nonlinear problem, reached by continuation from one whose highest
  /// derivatives weigh far more, as with a larger viscosity. Refines the mesh on the way.
  std::optional<Solution> solve_by_continuation(Mesh& mesh);

 private:
  /// Of the problem, or of a stage of the continuation, which has the same poles.
  std::optional<Solution> solve(const problem::Problem& problem, const Mesh& mesh,
                                const Solution& start, double tolerance);

  const problem::Problem& problem_;
  const Structure& structure_;
  WorkBudget& budget_;
  Poles poles_;
};

}  // namespace reprise::reference
