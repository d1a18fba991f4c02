#pragma once

#include <set>
#include <string>

#include "study/keys.h"

namespace reprise::study {

/// Parses a table's formulas, and checks that they have the form that a Problem promises. Adds
/// the parameters that they use, directly or not, to `used`.
problem::Problem parse_problem(const ProblemTable& table, std::set<std::string>& used);

}  // namespace reprise::study
