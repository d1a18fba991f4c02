#include "reprise/problem/checks.h"

#include <algorithm>
#include <iterator>

#include "problem/checks/check_range.h"
#include "problem/complaints.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/kinks.h"
#include "reprise/problem/well_posed.h"

namespace reprise::problem {

Warnings check_formulas(const Problem& problem) {
  Warnings warnings = check_counts(problem);
  check_differentiated(problem);
  check_finite(problem);
  check_range(problem);
  check_extrema(problem);
  return warnings;
}

namespace {

Warnings check_forward(const Problem& problem) {
  Warnings warnings = check_formulas(problem);
  // The usual count has already warned of most conditions that are missing.
  const bool has_warned = !warnings.empty();
  if (const std::optional<IllPosedness> fault = find_ill_posedness(problem)) {
    if (!fault->lacks_conditions && problem.exact.empty()) throw refusal(problem, *fault);
    if (!fault->lacks_conditions || !has_warned)
      warnings.emplace_back(refusal(problem, *fault).what());
  }
  std::ranges::move(check_exact(problem), std::back_inserter(warnings));
  std::ranges::move(check_corners(problem), std::back_inserter(warnings));
  return warnings;
}

}  // namespace

Warnings check(const Problem& problem) {
  Warnings warnings = is_inverse(problem) ? check_inverse(problem) : check_forward(problem);
  if (const std::optional<Finding> finding = too_few_points(problem)) {
    warnings.push_back(
        warning(problem, problem.place, "it has " + finding->cause, finding->remedy));
  }
  if (const std::optional<Finding> finding = unsampled_feature(problem)) {
    warnings.push_back(warning(problem, problem.place, finding->cause, finding->remedy));
  }
  return warnings;
}

}  // namespace reprise::problem
