#include "solve/boundary_pulses.h"

#include <algorithm>
#include <cmath>

#include "reprise/expr/calculus.h"
#include "reprise/expr/enclosure.h"
#include "reprise/problem/features.h"
#include "reprise/problem/samples.h"
#include "solve/approximation.h"
#include "solve/shapes/patches.h"

namespace reprise::solve {
namespace {

/// Enough for a dozen along each side in the plane, and for five in space.
constexpr double seeds_per_pulse_cell = 150;

/// Of the data alone, whatever the normal.
problem::Features features_of_data(const problem::Domain& domain, const expr::Expr& condition) {
  std::vector<expr::Expr> normal(domain.size());
  for (int axis = 0; axis < domain.dimension(); ++axis) normal[axis] = 1 / (1.3 + axis);
  return find_features(domain, problem::coefficients_of(expr::with_normal(condition, normal)));
}

problem::Points points_in_pulses(const problem::Domain& domain, const problem::Piece& piece,
                                 const problem::Features& features) {
  expr::Enclosure level(piece.level());
  std::vector<Patch> patches;
  for (const expr::Box& cell : features.cells) {
    if (!level.on(cell).range.contains(0)) continue;
    Patch& patch = patches.emplace_back(Patch{cell, 0, {}});
    patch.along.fill(static_cast<int>(std::pow(seeds_per_pulse_cell, 1.0 / domain.dimension())));
  }
  return patches.empty() ? problem::Points() : points_on(domain, piece, patches, 0, 0);
}

}  // namespace

problem::Spike find_missed_pulse(const Network& network) {
  const problem::Problem& problem = network.model.problem;
  const auto is_face = [](const problem::Piece& piece) { return piece.face().has_value(); };
  problem::Spike worst;
  for (std::size_t index = 0; index < problem.conditions.size(); ++index) {
    const problem::Condition& condition = problem.conditions[index];
    if (std::ranges::all_of(condition.part.pieces, is_face)) continue;
    const problem::Features features = features_of_data(problem.domain, condition.formula);
    double missed = 0;
    for (const problem::Piece& piece : condition.part.pieces) {
      if (is_face(piece) || features.cells.empty()) continue;
      const problem::Points points = points_in_pulses(problem.domain, piece, features);
      if (points.size() == 0) continue;
      const std::vector<double> residuals =
          values_of(network, expr::with_normal(condition.formula, piece.normal()), points);
      for (std::size_t i = 0; i < points.size(); ++i) {
        if (std::isfinite(residuals[i]))
          missed += std::pow(points.weights()[i], 2) * std::abs(residuals[i]);
      }
    }
    missed /= network.model.scales.condition[index];
    if (missed <= worst.missed) continue;
    worst = {missed, "the networks miss `" + condition.text + "` where its data change sharply, " +
                         describe_narrowest(problem.domain, features)};
  }
  return worst;
}

}  // namespace reprise::solve
