#include "reprise/reference/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "reference/collocation.h"
#include "reference/exact.h"
#include "reference/features.h"
#include "reference/integration.h"
#include "reference/least_squares.h"
#include "reference/point_constraints.h"
#include "reprise/problem/grids.h"
#include "reprise/reference/uniqueness.h"

namespace reprise::reference {
namespace {

/// Several seconds. A third as much again may go to the fit of a mixed system.
constexpr double most_work = 1.5e11, most_fitting_work = most_work / 3;

/// Rounding bounds the accuracy from below, and a margin to the worst usable error from above.
constexpr double finest_accuracy = 1e-13, coarsest_accuracy = 0.1 * worst_usable_error;

Reference none(std::string note) {
  Reference reference;
  reference.error = std::numeric_limits<double>::quiet_NaN();
  reference.note = std::move(note);
  return reference;
}

Reference from_estimate(Kind kind, Estimate estimate) {
  if (const double error = estimate.relative_error(); error > worst_usable_error) {
    return none(fmt::format("its solution still changes by {:.2g}% when refined", 100 * error));
  }
  Reference reference;
  reference.kind = kind;
  for (const double error : estimate.errors) reference.error = std::hypot(reference.error, error);
  reference.error /= std::sqrt(estimate.errors.size());
  reference.unknown_errors = std::move(estimate.errors);
  reference.values = [solution = std::make_shared<const Solution>(std::move(estimate.solution))](
                         const problem::Points& points) {
    std::vector<std::vector<double>> values;
    for (const Piecewise& unknown : *solution) {
      const bool is_grid = points.size() > 0 && points.axes().size() == unknown.partitions.size();
      values.push_back(is_grid ? unknown.on_grid(points.axes()).data : unknown.at(points.list()));
    }
    return values;
  };
  return reference;
}

}  // namespace

Reference numerical_reference(const problem::Problem& problem, const std::stop_token& stop,
                              double accuracy) {
  accuracy = std::clamp(accuracy, finest_accuracy, coarsest_accuracy);
  WorkBudget budget(most_work, stop);
  try {
    check_uniqueness(problem);
    const PointConstraints constraints(problem);
    const Structure structure = analyse(constraints.problem());
    const Axes breaks = feature_breaks(problem);
    const Axes grid = problem::dense_grid(problem).axes();
    if (auto estimate = integrate(problem, structure, breaks, grid, accuracy, budget)) {
      return from_estimate(Kind::integration, std::move(*estimate));
    }
    if (problem.dimension() == 2 && structure.time < 0 && structure.is_mixed) {
      WorkBudget own(most_fitting_work, stop);
      if (auto estimate = fit_system(problem, breaks, grid, accuracy, own)) {
        return from_estimate(Kind::collocation, std::move(*estimate));
      }
    }
    Estimate estimate = collocate(constraints.problem(), structure, breaks, grid, accuracy, budget);
    constraints.check(estimate);
    return from_estimate(Kind::collocation, std::move(estimate));
  } catch (const InputError&) {
    return none("it has no unique solution");
  } catch (const Failure& failure) {
    return none(failure.what());
  }
}

Reference find_reference(const problem::Problem& problem, const std::stop_token& stop) {
  if (!problem.exact.empty()) return exact_reference(problem);
  Reference reference = numerical_reference(problem, stop);
  return stop.stop_requested() ? none(was_stopped) : std::move(reference);
}

}  // namespace reprise::reference
