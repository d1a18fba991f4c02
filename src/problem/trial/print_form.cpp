#include "reprise/problem/print_form.h"

#include <algorithm>

#include "reprise/expr/printer.h"
#include "reprise/problem/notation.h"

namespace reprise::problem {

std::string print_form(const Problem& problem, const expr::Expr& unknown, int outputs, int digits) {
  const std::vector<std::string> variables = variable_names(problem);
  const bool taken =
      std::ranges::count(variables, "N") + std::ranges::count(problem.unknowns, "N") > 0;
  std::vector<std::string> names(outputs, taken ? "Net" : "N");
  for (int k = 0; outputs > 1 && k < outputs; ++k) names[k] += std::to_string(k + 1);
  return expr::print(unknown, variables, names, digits);
}

}  // namespace reprise::problem
