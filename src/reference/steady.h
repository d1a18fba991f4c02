#pragma once

#include <optional>

#include "reference/discretisation.h"
#include "reference/work_budget.h"

namespace reprise::reference {

/// Solves a problem without a time axis on one mesh, or gives nothing. Newton's method starts from
/// `start` unless that is empty; then from the guess, or from simple functions in turn.
std::optional<Solution> solve_steady(const problem::Problem& problem, const Structure& structure,
                                     const Mesh& mesh, const Solution& start, double tolerance,
                                     WorkBudget& budget);

/// A rough solution of a nonlinear problem, reached by continuation from one whose highest
/// derivatives weigh far more, as with a larger viscosity. Refines the mesh on the way.
std::optional<Solution> continue_steady(const problem::Problem& problem, const Structure& structure,
                                        Mesh& mesh, WorkBudget& budget);

}  // namespace reprise::reference
