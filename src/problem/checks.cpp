#include "reprise/problem/checks.h"

#include <algorithm>
#include <iterator>

#include "problem/complaints.h"

namespace reprise::problem {

Warnings check(const Problem& problem) {
  Warnings warnings = check_counts(problem);
  check_finite(problem);
  std::ranges::move(check_exact(problem), std::back_inserter(warnings));
  std::ranges::move(check_corners(problem), std::back_inserter(warnings));
  if (const std::optional<Finding> finding = too_few_points(problem)) {
    warnings.push_back(warning(problem, problem.place, finding->cause, finding->remedy));
  }
  return warnings;
}

}  // namespace reprise::problem
