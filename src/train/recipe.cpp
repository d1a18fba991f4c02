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
  if (recipe.precision != network::Precision::float64) digest.add(recipe.precision);
  for (const int units : recipe.hidden) digest.add(units);
  if (init_of(recipe) != network::Init::uniform) digest.add("init").add(init_of(recipe));
  if (method == problem::Method::penalty) digest.add(recipe.penalty);

  identify(recipe.optimizer, digest);
  return digest.value();
}

}  // namespace reprise::train
