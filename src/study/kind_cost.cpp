#include "reprise/study/plan.h"
#include "reprise/train/basis.h"

namespace reprise::study {
namespace {

/// For each weight and point of a gradient, where the equations have second derivatives.
constexpr double gradient_operations = 10;

/// The final errors, which are taken on a dense grid, cost about as much as so many epochs.
constexpr int final_error_epochs = 100;

}  // namespace

network::Shape trained_shape(const Study& study, const Kind& kind) {
  const network::Shape shape = train::shape_of(target_of(study, kind), recipe_of(study, kind));
  return kind.reuse == reuse::Reuse::basis ? train::combining_shape(shape, kind.sources.count)
                                           : shape;
}

double rough_cost(const Study& study, const Kind& kind) {
  if (kind.is_import()) return 0;
  const problem::Problem& problem = target_of(study, kind);
  const train::Recipe& recipe = recipe_of(study, kind);
  const network::Shape shape = trained_shape(study, kind);
  const double weights = shape.weight_count(), trained = train::parameter_count(shape, recipe);
  double points = 1;
  for (const int count : problem.points) points *= count;
  const double gradient = gradient_operations * weights * points;
  const optim::Traits optimizer = traits_of(recipe.optimizer);
  double cost = gradient;
  if (stages_of(recipe.optimizer).back().algorithm == optim::Algorithm::lm) {
    cost += trained * trained * points;
  } else if (optimizer.dense) {
    cost = optimizer.step_operations(recipe.optimizer,
                                     {points, trained, gradient / 3, gradient, gradient});
  }
  return cost * (kind.epochs + final_error_epochs) * (kind.stage < 0 ? 1 : kind.members.count);
}

}  // namespace reprise::study
