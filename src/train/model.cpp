#include "reprise/train/model.h"

#include <utility>

#include "reprise/problem/inverse.h"
#include "reprise/problem/kinks.h"
#include "reprise/problem/side_scales.h"

namespace reprise::train {

Model make_model(const problem::Problem& problem, const Recipe& recipe, problem::Method method) {
  if (!recipe.scale) return make_model(problem, recipe, method, unit_scales(problem));
  std::optional<problem::SideScales> sides = scales_by_side(problem);
  Model model =
      make_model(problem, recipe, method, sides ? sides->scales : automatic_scales(problem));
  if (!sides) return model;
  if (auto form = form_by_side(problem, method, *sides)) model.form = std::move(*form);
  model.side_variations = std::move(sides->variations);
  return model;
}

Model make_model(const problem::Problem& problem, const Recipe& recipe, problem::Method method,
                 problem::Scales scales) {
  problem::Form form = solution_form(problem, method, scales, problem::max_readings);
  if (method == problem::Method::trial && !problem.fitted.empty()) {
    // Conditions that agree at a corner only for the guesses have no trial solution. So it is built
    // once more, for arbitrary other values.
    std::vector<double> weights(problem.fitted.size());
    for (std::size_t j = 0; j < weights.size(); ++j) weights[j] = 1 / (3 + double(j));
    solution_form(forward_problem(problem, fitted_values(problem, weights)), method, scales);
  }
  check_smooth(problem, method, form);
  form = split_outputs(problem.interfaces, std::move(form));
  return {problem, recipe, method, shape_of(problem, recipe), std::move(scales), std::move(form)};
}

}  // namespace reprise::train
