#pragma once

#include <optional>
#include <string>

#include "reprise/problem/points.h"
#include "reprise/problem/problem.h"

/// Whether a partial equation's conditions lie where its short waves need them. If not, it has
/// many solutions, or none, or one that any rounding destroys, however well two solvers agree.
namespace reprise::problem {

struct IllPosedness {
  Place place;
  std::string cause;  // to follow "because"
  std::string remedy;

  /// Whether a variable has too few conditions, rather than some in the wrong place.
  bool lacks_conditions = false;
};

/// Finds only what holds whatever the solution is. Singular faces are let through.
std::optional<IllPosedness> find_ill_posedness(const Problem& problem);

/// For nonlinear equations, what holds near one solution.
std::optional<IllPosedness> find_ill_posedness(const Problem& problem,
                                               const SolutionValues& solution);

/// "problem NAME is ill posed, because ...".
InputError refusal(const Problem& problem, const IllPosedness& fault);

}  // namespace reprise::problem
