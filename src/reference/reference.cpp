#include "reprise/reference/reference.h"

#include <limits>

#include "reprise/expr/program.h"

namespace reprise::reference {

Reference numerical_reference(const problem::Problem&, const std::stop_token&, double) {
  Reference none;
  none.error = std::numeric_limits<double>::quiet_NaN();
  none.note = "no numerical method applies";
  return none;
}

Reference find_reference(const problem::Problem& problem, const std::stop_token& stop) {
  if (problem.exact.empty()) return numerical_reference(problem, stop);
  std::vector<expr::Expr> formulas;
  formulas.reserve(problem.exact.size());
  for (const problem::Statement& solution : problem.exact) formulas.push_back(solution.formula);
  Reference exact;
  exact.kind = Kind::exact;
  exact.unknown_errors.resize(formulas.size());
  exact.values = [formulas](const problem::Points& points) {
    return expr::evaluate(formulas, points.list());
  };
  return exact;
}

}  // namespace reprise::reference
