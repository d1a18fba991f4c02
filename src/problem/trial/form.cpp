#include "reprise/problem/form.h"

#include <fmt/format.h>

#include <algorithm>

#include "problem/complaints.h"
#include "problem/trial/boolean_sum.h"
#include "problem/trial/shape_form.h"
#include "reprise/expr/calculus.h"

namespace reprise::problem {

Form solution_form(const Problem& problem, Method method, const Scales& scales,
                   std::size_t most_readings) {
  std::vector<LinearCondition> conditions;
  if (method == Method::trial) {
    for (const Condition& condition : problem.conditions) {
      if (!is_box(problem) && condition.formula.has_fitted()) {
        throw no_trial_solution(problem, condition.place,
                                fmt::format("the condition `{}` has a fitted constant, which a "
                                            "trial solution on a shape cannot follow",
                                            condition.text));
      }
      if (expr::is_linear(condition.formula)) continue;
      throw no_trial_solution(problem, condition.place,
                              fmt::format("the condition `{}` is nonlinear, and a trial solution "
                                          "can meet only linear ones",
                                          condition.text));
    }
    if (!is_box(problem)) return shape_form(problem, scales, most_readings);
    for (const Condition& condition : problem.conditions) conditions.emplace_back(condition);
  }
  const BooleanSum sum(problem, scales, conditions, most_readings);
  Form form = sum.with_data(first_guess(problem, scales));
  sum.verify(form, sum.free());
  std::ranges::transform(form, sum.free(), form.begin(), std::plus());
  return form;
}

}  // namespace reprise::problem
