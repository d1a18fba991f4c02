#pragma once

#include <set>
#include <string>

#include "study/keys.h"

namespace reprise::study {

/// Adds the parameters that the table's formulas use, directly or not, to `used`. Throws
/// InputError.
problem::Problem parse_problem(const ProblemTable& table, std::set<std::string>& used);

}  // namespace reprise::study
