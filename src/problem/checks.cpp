#include "reprise/problem/checks.h"

#include <algorithm>
#include <iterator>

namespace reprise::problem {

Warnings check(const Problem& problem) {
  Warnings warnings = check_counts(problem);
  check_finite(problem);
  std::ranges::move(check_exact(problem), std::back_inserter(warnings));
  std::ranges::move(check_corners(problem), std::back_inserter(warnings));
  return warnings;
}

}  // namespace reprise::problem
