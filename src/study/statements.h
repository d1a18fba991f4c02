#pragma once

#include <span>
#include <vector>

#include "reprise/problem/places.h"
#include "reprise/problem/problem.h"
#include "study/value.h"

/// Parses the formulas of a problem, and checks that they have the form that a Problem promises.
namespace reprise::study {

std::vector<problem::Statement> parse_equations(std::span<const Value> given, expr::Scope& scope);

/// The equations again, with their fluxes kept apart. The scope must have parsed nothing yet.
problem::Balances parse_balances(std::span<const Value> equations, expr::Scope scope);

/// The conditions, each with the place that it names.
std::vector<problem::StatedCondition> parse_conditions(std::span<const Value> given,
                                                       expr::Scope& scope,
                                                       const problem::Domain& box);

/// The value of `exact` or `guess`, which messages call `key`: nothing, or one for each unknown.
std::vector<problem::Statement> parse_solutions(std::span<const Value> given, const char* key,
                                                expr::Scope& scope);

}  // namespace reprise::study
