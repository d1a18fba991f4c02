#include "study/recipe_checks.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <utility>

#include "reprise/base/spelling.h"
#include "reprise/problem/grids.h"
#include "reprise/study/limits.h"
#include "reprise/study/signature.h"
#include "study/network_keys.h"
#include "study/sweep.h"
#include "study/types.h"

namespace reprise::study {
namespace {

/// Where the user set the number of parameters and the steps, and how to train fewer parameters.
struct OptimizerOrigin {
  Place parameters, steps;
  const char* to_train_fewer;
};

void check_optimizer(const optim::Settings& settings, double trained, const char* noun,
                     const OptimizerOrigin& origin) {
  for (const optim::Settings& stage : stages_of(settings)) {
    const optim::AlgorithmEntry& entry = entry_of(stage.algorithm);
    if (trained > entry.most_weights) {
      throw InputError(
          origin.parameters,
          fmt::format("training {} is past the limit of {} for {}", counted(trained, noun),
                      grouped(entry.most_weights), entry.title),
          fmt::format("That optimiser keeps a square matrix of them. {}, or use the optimiser "
                      "`lbfgs`.",
                      origin.to_train_fewer));
    }
    if (stage.min_step > stage.max_step) {
      throw InputError(origin.steps,
                       fmt::format("optimizer.max_step, {:g}, is below optimizer.min_step, {:g}",
                                   stage.max_step, stage.min_step),
                       "Raise max_step, or lower min_step.");
    }
  }
}

void check_recipe(const train::Recipe& recipe, const problem::Problem& problem,
                  const Value& document) {
  const Place hidden = place_of_key(document, "network", "hidden");
  check_network(recipe, hidden);
  const auto weights = double(train::shape_of(problem, recipe).weight_count());
  const char* to_shrink = recipe.fourier.count > 0 ? "Lower network.hidden or network.fourier.count"
                                                   : "Use fewer units in network.hidden";
  require_at_most(weights, limits::weights, "weight", hidden, fmt::format("{}.", to_shrink));
  check_optimizer(recipe.optimizer, weights, "weight",
                  {hidden, place_of_key(document, "optimizer", "max_step"), to_shrink});
  if (const double points = std::pow(recipe.error_points.count, problem.dimension());
      points > limits::points && has_whole_grid(problem)) {
    throw InputError(place_of_key(document, "error", "points"),
                     fmt::format("problem {}: {} for the error are past the limit of {}",
                                 problem.name, counted(points, "point"), grouped(limits::points)),
                     "Lower error.points, which counts the points along each axis.");
  }
}

void check_block_recipe(const train::Recipe& recipe, const problem::Problem& problem,
                        const Place& place) {
  check_network(recipe, place);
  const auto trained = double(parameter_count(train::shape_of(problem, recipe), recipe));
  check_optimizer(recipe.optimizer, trained, "parameter",
                  {place, place, "Train fewer with `freeze` or `lora`"});
}

}  // namespace

void check_recipes(const Study& study, const Value& document) {
  // One problem of each shape stands for the rest, so that the time is not settings x problems.
  using Shapes = std::map<std::pair<Signature, bool>, const problem::Problem*>;
  std::map<const problem::Problem*, Shapes> by_list;
  for (const Setting& setting : study.settings) {
    Shapes& shapes = by_list[setting.problems.data()];
    if (shapes.empty()) {
      for (const problem::Problem& problem : setting.problems) {
        shapes.try_emplace({Signature(problem), has_whole_grid(problem)}, &problem);
      }
    }
    for (const auto& shape : shapes) check_recipe(setting.recipe, *shape.second, document);
    for (const auto& [index, recipe] : setting.block_recipes) {
      const Transfer& block = study.transfers[index];
      const int target = (block.chain.empty() ? block.targets : block.chain).front();
      check_block_recipe(recipe, setting.problems[target], block.place);
    }
  }
}

}  // namespace reprise::study
