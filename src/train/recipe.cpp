#include "reprise/train/recipe.h"

#include "reprise/base/fingerprint.h"

namespace reprise::train {

network::Shape shape_of(const problem::Problem& problem, const Recipe& recipe) {
  return {problem.dimension(), recipe.hidden, static_cast<int>(problem.unknowns.size()),
          recipe.activation};
}

std::uint64_t fingerprint(const Recipe& recipe, problem::Method method) {
  Fingerprint digest;
  digest.add(numerics_version).add(method).add(recipe.activation).add(recipe.scale);
  digest.add(recipe.error_points.kind).add(recipe.error_points.count).add(recipe.hidden.size());
  for (const int units : recipe.hidden) digest.add(units);
  if (method == problem::Method::penalty) digest.add(recipe.penalty);

  const optim::Settings& optimizer = recipe.optimizer;
  digest.add(optimizer.algorithm);
  switch (optimizer.algorithm) {
    case optim::Algorithm::rprop_plus:
    case optim::Algorithm::irprop_minus:
    case optim::Algorithm::irprop_plus:
      digest.add(optimizer.initial_step).add(optimizer.grow).add(optimizer.shrink);
      digest.add(optimizer.min_step).add(optimizer.max_step);
      break;
    case optim::Algorithm::adam:
      digest.add(optimizer.learning_rate).add(optimizer.beta1).add(optimizer.beta2);
      digest.add(optimizer.epsilon);
      break;
    case optim::Algorithm::lbfgs: digest.add(optimizer.history); break;
    case optim::Algorithm::lm: digest.add(optimizer.damping); break;
  }
  return digest.value();
}

}  // namespace reprise::train
