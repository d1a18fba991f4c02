#pragma once

#include <memory>
#include <vector>

#include "reprise/study/plan.h"
#include "reprise/train/objective.h"

/// Reduced copies of a model's parts, on which costs are measured.
namespace reprise::campaign {

using GridCounts = std::vector<int>;

/// What is evaluated in a run, each at its own points.
enum class Part {
  loss,
  fitted_loss,  // the same, with one lane, for fitting starting weights
  curve,        // the errors at each kept epoch
  final_errors,
};

train::Model model_of(const study::Study& study, const study::Kind& kind);
train::Model with_layers(train::Model model, std::vector<int> hidden);

/// At full size.
GridCounts grid_of(const train::Model& model, Part part);
double count_of(const GridCounts& grid);

/// Shortens as few axes as it can, until there are at most so many points or none can be shortened.
GridCounts thinned(GridCounts grid, double most_points);

/// Whether the trial solution is so long that it decides the cost, even at a few points.
bool has_long_form(const train::Model& model);

/// A long form is compiled only once, so its loss stands for all parts that hold the equations.
inline Part measured_as(const train::Model& model, Part part) {
  return part != Part::curve && has_long_form(model) ? Part::loss : part;
}

/// The smallest grid on which a part is evaluated as it is at full size.
inline GridCounts smallest_grid(const train::Model& model) {
  return GridCounts(model.problem.domain.size(), 2);
}

std::unique_ptr<train::Residuals> build(const train::Model& model, Part part,
                                        const GridCounts& grid);

/// Evaluates a part once, with the gradient if it is a loss.
void evaluate_once(const train::Model& model, Part part, train::Residuals& residuals);

}  // namespace reprise::campaign
