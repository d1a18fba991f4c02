#include "reprise/problem/problem.h"

#include <algorithm>

#include "reprise/base/fingerprint.h"
#include "reprise/expr/calculus.h"

namespace reprise::problem {

std::uint64_t fingerprint(const Problem& problem) {
  Fingerprint digest;
  digest.add(problem.domain.size()).add(problem.unknowns.size()).add(problem.grid);
  for (const Axis& axis : problem.domain) digest.add(axis.low).add(axis.high);
  for (const int count : problem.points) digest.add(count);
  for (const auto* list :
       {&problem.equations, &problem.conditions, &problem.exact, &problem.guess}) {
    digest.add(list->size());
    for (const Statement& statement : *list) digest.add(statement.formula.fingerprint());
  }
  return digest.value();
}

bool is_linear(const Problem& problem) {
  const auto linear = [](const Statement& statement) { return expr::is_linear(statement.formula); };
  return std::ranges::all_of(problem.equations, linear) &&
         std::ranges::all_of(problem.conditions, linear);
}

}  // namespace reprise::problem
