#include "reprise/train/model.h"

#include <utility>

#include "reprise/problem/inverse.h"
#include "reprise/problem/kinks.h"

namespace reprise::train {

Model make_model(const problem::Problem& problem, const Recipe& recipe, problem::Method method) {
  return make_model(problem, recipe, method,
                    recipe.scale ? automatic_scales(problem) : unit_scales(problem));
}

Model make_model(const problem::Problem& problem, const Recipe& recipe, problem::Method method,
                 problem::Scales scales) {
  problem::Form form = solution_form(problem, method, scales, problem::max_readings);
  if (method == problem::Method::trial && !problem.fitted.empty()) {
    // Conditions that agree at a corner only for the guesses have no trial solution.
    std::vector<double> weights(problem.fitted.size());
    for (std::size_t j = 0; j < weights.size(); ++j) weights[j] = 1 / (3 + double(j));
    solution_form(forward_problem(problem, fitted_values(problem, weights)), method, scales);
  }
  check_smooth(problem, method, form);
  form = split_outputs(problem.interfaces, std::move(form));
  return {problem, recipe, method, shape_of(problem, recipe), std::move(scales), std::move(form)};
}

}  // namespace reprise::train
