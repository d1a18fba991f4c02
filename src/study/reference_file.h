#pragma once

#include <memory>
#include <string>
#include <vector>

#include "reprise/problem/problem.h"
#include "study/keys.h"

namespace reprise::study {

/// The solution in the file that a table's `reference` names, as far as it lies in the problem's
/// domain. Throws InputError.
std::shared_ptr<const problem::SolutionTable> read_reference(const ProblemTable& table,
                                                             const problem::Problem& problem,
                                                             std::vector<std::string>& warnings);

}  // namespace reprise::study
