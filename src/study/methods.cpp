#include "study/methods.h"

#include <fmt/format.h>

#include <set>

#include "reprise/train/model.h"

namespace reprise::study {

bool drop_impossible_trial(Study& study) {
  std::set<std::pair<const problem::Problem*, bool>> lists;
  for (const Setting& setting : study.settings) {
    if (!lists.emplace(setting.problems.data(), setting.recipe.scale).second) continue;
    for (const problem::Problem& problem : setting.problems) {
      try {
        train::make_model(problem, setting.recipe, problem::Method::trial);
      } catch (const InputError& error) {
        std::erase(study.methods, problem::Method::trial);
        study.choices.push_back(
            located(error.place,
                    fmt::format("`trial` is left out, and only `penalty` runs: {}", error.cause)));
        return true;
      }
    }
  }
  return false;
}

}  // namespace reprise::study
