#include "reference/methods.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/collocation.h"
#include "reference/integration.h"
#include "reference/least_squares.h"
#include "reference/point_constraints.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/scales.h"

namespace reprise::reference {
namespace {

/// Several seconds. A third as much again may go to the fit of a mixed system.
constexpr double most_work = 1.5e11, most_fitting_work = most_work / 3;

/// An unknown is solved for again, less its mean, if that is so many standard deviations. The
/// second solution may take so many times the work of the first, and a little more. Empirical.
constexpr double large_offset = 3, centred_work_ratio = 30, least_centred_work = 3e9;

/// Two solutions that differ by more, relative to their size, are on different branches.
constexpr double other_branch = 2 * worst_usable_error;

/// The accuracy is relative to each unknown's RMS.
Computed by_first_method(const problem::Problem& problem, const Axes& breaks, const Axes& grid,
                         double accuracy, WorkBudget& budget) {
  const PointConstraints constraints(problem);
  const Structure structure = analyse(constraints.problem());
  if (auto estimate = integrate(problem, structure, breaks, grid, accuracy, budget)) {
    return {Kind::integration, std::move(*estimate)};
  }
  if (problem.dimension() == 2 && structure.time < 0 && structure.is_mixed) {
    WorkBudget own(most_fitting_work, budget.stop());
    if (auto estimate = fit_system(problem, breaks, grid, accuracy, own)) {
      return {Kind::collocation, std::move(*estimate)};
    }
  }
  Estimate estimate = collocate(constraints.problem(), structure, breaks, grid, accuracy, budget);
  constraints.check(estimate);
  return {Kind::collocation, std::move(estimate)};
}

/// The mean of each unknown whose signal that has hidden, and 0 for the others.
std::vector<double> hiding_offsets(const Estimate& estimate, double accuracy) {
  std::vector<double> offsets;
  for (const Piecewise& unknown : estimate.solution) {
    const double mean = unknown.mean(), deviation = unknown.standard_deviation();
    const bool is_hidden = std::abs(mean) > large_offset * deviation &&
                           deviation > problem::offset_rounding * std::abs(mean) &&
                           estimate.errors[offsets.size()] > accuracy * deviation;
    offsets.push_back(is_hidden ? mean : 0);
  }
  return offsets;
}

}  // namespace

Computed compute(const problem::Problem& problem, const Axes& breaks, double accuracy,
                 const std::stop_token& stop) {
  const Axes grid = problem::dense_grid(problem).axes();
  WorkBudget budget(most_work, stop);
  Computed first = by_first_method(problem, breaks, grid, accuracy, budget);
  const std::vector<double> offsets = hiding_offsets(first.estimate, accuracy);
  if (max_norm(offsets) == 0) return first;
  try {
    WorkBudget more(std::min(most_work, centred_work_ratio * budget.spent() + least_centred_work),
                    stop);
    Computed second =
        by_first_method(problem::centred(problem, offsets), breaks, grid, accuracy, more);
    for (std::size_t k = 0; k < offsets.size(); ++k) {
      second.estimate.solution[k].add(offsets[k]);
      second.estimate.errors[k] += std::numeric_limits<double>::epsilon() * std::abs(offsets[k]);
    }
    if (compare(second.estimate.solution, first.estimate.solution, grid).relative_error() <
        other_branch)
      return second;
  } catch (const Failure&) {
    // The first solution stands, with its estimate.
  }
  return first;
}

}  // namespace reprise::reference
