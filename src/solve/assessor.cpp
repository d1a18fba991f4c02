#include "solve/assessor.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"

namespace reprise::solve {
namespace {

/// An even grid with its faces, where errors are largest, and where that must be coarse, points
/// between. No network is trained on them.
problem::Points judging_points(const problem::Problem& problem, bool skip_corners) {
  constexpr std::array counts{4001, 101, 13, 7};
  problem::Points grid = even_grid(problem, counts.at(problem.dimension() - 1));
  if (problem.dimension() < 3 && !skip_corners) return grid;  // as a grid, it is quick to read
  const problem::Points between = scattered(problem, problem.dimension() > 2 ? 3000 : 0, 2'000'000);
  std::vector<expr::Point> kept(between.list().begin(), between.list().end());
  std::ranges::copy_if(grid.list(), std::back_inserter(kept), [&](const expr::Point& point) {
    int faces = 0;
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      const problem::Axis& range = problem.domain[axis];
      if (point[axis] == range.low || point[axis] == range.high) ++faces;
    }
    return faces < 2 || !skip_corners;
  });
  return problem::Points(std::move(kept));
}

/// Networks can agree on a wrong answer, such as 0, but not with a small residual as well. A small
/// residual is mostly fine ripples, which make a far smaller error.
double least_error_for(double residual) {
  return std::min(residual, std::max(0.03 * residual, 10 * residual * residual));
}

}  // namespace

Assessor::Assessor(const train::Model& model, const reference::Reference& reference,
                   bool skip_corners)
    : points_(judging_points(model.problem, skip_corners)), expected_sizes_(model.scales.unknown) {
  if (reference.kind == reference::Kind::none) return;
  const Values& values = reference_.emplace(reference.values(points_));
  reference_error_ = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    reference_error_ = std::max(reference_error_, reference.unknown_errors[k] / size_of(values, k));
  }
}

/// An unknown that is 0 but for rounding has no size of its own.
double Assessor::size_of(const Values& values, std::size_t unknown) const {
  const double size = problem::finite_rms(values[unknown]);
  return size > 1e-11 * expected_sizes_[unknown] ? size : expected_sizes_[unknown];
}

double Assessor::distance(const Values& values, const Values& from) const {
  double worst = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    std::vector<double> differences(points_.size());
    std::ranges::transform(values[k], from[k], differences.begin(), std::minus());
    // Data such as x log x have no value on a face.
    const auto finite =
        std::ranges::count_if(differences, [](double d) { return std::isfinite(d); });
    if (2 * finite < std::ssize(differences)) return HUGE_VAL;
    worst = std::max(worst, problem::finite_rms(differences) / size_of(from, k));
  }
  return worst;
}

double Assessor::assess(Attempt& attempt, bool converged) {
  Values values = values_of(attempt.network, points_);
  const network::Activation activation = attempt.network.model.shape.activation;
  double estimate = 1, at_least = least_error_for(attempt.residual);
  for (const Witness& witness : witnesses_) {
    // The gap is about the error of the worse. Among like networks errors fall with residuals.
    const double gap = distance(values, witness.values);
    const double gain = witness.residual > 0 ? attempt.residual / witness.residual : 1;
    const double factor = std::clamp(3 * gain, witness.activation == activation ? 0.05 : 1, 3.0);
    if (converged) estimate = std::min(estimate, factor * gap);
    // A residual that wider networks do not lower is what a problem without a solution leaves.
    if (gain > 0.5) at_least = std::max(at_least, attempt.residual);
    if (gain > 3) at_least = std::max(at_least, gap);
  }
  estimate = std::max(estimate, at_least);
  conclude(attempt, values, estimate);
  if (converged && std::isfinite(attempt.residual)) {
    witnesses_.push_back({std::move(values), attempt.residual, activation});
  }
  return estimate;
}

double Assessor::assess_copy(Attempt& attempt, const Values& original, double original_error) {
  const Values values = values_of(attempt.network, points_);
  const double estimate = distance(values, original) + original_error;
  conclude(attempt, values, estimate);
  return estimate;
}

void Assessor::conclude(Attempt& attempt, const Values& values, double own_estimate) const {
  attempt.error = own_estimate;
  if (!reference_) return;
  // The reference bounds the error from both sides; within the bounds it has nothing to say.
  // The lower is wide, since a reference that ran out of work may think too well of itself.
  const double gap = distance(values, *reference_);
  attempt.error = std::clamp(own_estimate, gap - 10 * reference_error_, gap + reference_error_);
  attempt.by_reference = attempt.error != own_estimate;
}

}  // namespace reprise::solve
