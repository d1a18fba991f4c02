#pragma once

#include <vector>

#include "reprise/problem/problem.h"
#include "study/keys.h"

/// The key `fit` of a problem.
namespace reprise::study {

/// A guess, or a table of `fit_keys`.
Type<problem::FittedConstant> fitted_constant();
const std::vector<Key<problem::FittedConstant>>& fit_keys();

/// Makes the table's constants parameters of the scope, whose values are then their leaves.
void declare_fitted(const ProblemTable& table, expr::Scope& scope, problem::Problem& problem);

/// Refuses a part of the domain or of its boundary that would move with a fitted constant.
void refuse_fitted(const expr::Region& region, const Place& place);

/// Refuses a constant that training could not move, in a problem that has its formulas and data.
void check_fitted(const problem::Problem& problem);

/// Puts true values into `exact` and guesses into `guess`, so that neither holds a leaf.
void replace_fitted_in_solutions(problem::Problem& problem);

}  // namespace reprise::study
