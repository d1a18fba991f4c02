#include "reprise/reference/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "reference/collocation.h"
#include "reference/exact.h"
#include "reference/methods.h"
#include "reference/refinement.h"
#include "reprise/expr/calculus.h"
#include "reprise/problem/features.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/spikes.h"
#include "reprise/problem/time_axis.h"
#include "reprise/problem/variation.h"
#include "reprise/problem/well_posed.h"
#include "reprise/reference/uniqueness.h"

namespace reprise::reference {
namespace {

/// Rounding bounds the accuracy from below, and a margin to the worst usable error from above.
constexpr double finest_accuracy = 1e-13, coarsest_accuracy = 0.1 * worst_usable_error;

/// Enough points to tell whether an unknown varies.
constexpr int variation_points = 64;

/// A few rounding errors, by the problems of tests/benchmarks/solve_traps.py.
constexpr double feature_rounding = 2 * std::numeric_limits<double>::epsilon();

problem::SolutionValues values_of(std::shared_ptr<const Solution> solution) {
  return [solution = std::move(solution)](const problem::Points& points) {
    std::vector<std::vector<double>> values;
    for (const Piecewise& unknown : *solution) {
      const bool is_grid = points.size() > 0 && points.axes().size() == unknown.partitions.size();
      values.push_back(is_grid ? unknown.on_grid(points.axes()).data : unknown.at(points.list()));
    }
    return values;
  };
}

/// Along each axis, coordinates that lie about as far apart as the method's nodes did.
Axes sampled_coordinates(const Solution& solution) {
  Axes axes;
  for (Partition partition : solution[0].partitions) {
    halve(partition);
    halve(partition);
    axes.push_back(std::move(partition.breaks));
  }
  return axes;
}

/// Of the worst unknown, relative to its variation.
double error_by_variation(const problem::Problem& problem, const Solution& solution,
                          const Reference& reference) {
  std::optional<problem::Scales> scales;
  double worst = 0;
  for (int k = 0; k < std::ssize(solution); ++k) {
    const double error = reference.unknown_errors[k];
    double size = solution[k].standard_deviation();
    if (error > worst_usable_error * size) {  // perhaps a constant
      if (!scales) scales = problem::automatic_scales(problem);
      const std::vector<double> values =
          reference.values(problem.domain.scattered(variation_points))[k];
      size = problem::variation(values, *scales, k, error);
    }
    if (error != 0) worst = std::isfinite(error + size) ? std::max(worst, error / size) : HUGE_VAL;
  }
  return worst;
}

/// The relative error that rounding causes in the narrowest cells, alike on every mesh. It blurs
/// their coordinates, and derivatives below the highest are differences of values across them.
double rounding_in_features(const problem::Problem& problem, const problem::Features& features) {
  double amplification = 0;
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    int order = 0;
    for (const problem::Statement& equation : problem.equations) {
      for (const expr::Field& field : expr::fields(equation.formula))
        order = std::max(order, field.orders[axis]);
    }
    // Steps in time carry the derivatives themselves.
    const int differences = start_along(problem, axis) ? 0 : std::max(0, order - 1);
    for (const expr::Box& cell : features.cells) {
      const double width = cell[axis].width();
      amplification = std::max({amplification, cell[axis].magnitude() / width,
                                std::pow(problem.domain[axis].width() / width, differences)});
    }
  }
  return feature_rounding * amplification;
}

/// Refinement cannot tell of what no mesh has sampled, so that is added to the estimate here.
Reference judged(const problem::Problem& problem, const problem::Features& features,
                 Computed computed) {
  const auto solution = std::make_shared<const Solution>(std::move(computed.estimate.solution));
  Reference reference{computed.kind,       0,      std::move(computed.estimate.errors), "",
                      values_of(solution), nullptr};
  if (const double error = error_by_variation(problem, *solution, reference);
      error > worst_usable_error) {
    return none(fmt::format("its solution still changes by {:.2g}% when refined", 100 * error));
  }
  const double rounding = rounding_in_features(problem, features);
  if (rounding > worst_usable_error)
    return none("rounding would spoil it " + describe_narrowest(problem.domain, features));
  if (const auto fault = find_ill_posedness(problem, reference.values)) return none(fault->cause);
  const problem::Spike spike =
      find_missed_spike(problem, reference.values, sampled_coordinates(*solution));
  if (spike.missed > worst_usable_error) return none(spike.cause);
  for (std::size_t k = 0; k < solution->size(); ++k) {
    double& error = reference.unknown_errors[k];
    error = std::max(error, (features.unresolved + spike.missed + rounding) *
                                (*solution)[k].standard_deviation());
    reference.error = std::hypot(reference.error, error);
  }
  reference.error /= std::sqrt(solution->size());
  return reference;
}

Reference file_reference(const problem::Problem& problem) {
  const auto values = [table = problem.reference](const problem::Points& points) {
    return table->at(points);
  };
  return {Kind::file, NAN,    std::vector(problem.unknowns.size(), 0.0),
          "",         values, problem.reference};
}

}  // namespace

Reference none(std::string note) {
  Reference reference;
  reference.error = std::numeric_limits<double>::quiet_NaN();
  reference.note = std::move(note);
  return reference;
}

Reference numerical_reference(const problem::Problem& problem, const std::stop_token& stop,
                              double accuracy) {
  if (is_inverse(problem)) {
    const std::optional<problem::Problem> truth = true_problem(problem);
    if (!truth) return none("a fitted constant has no true value");
    if (!has_full_conditions(*truth)) return none("its conditions alone do not fix the solution");
    return numerical_reference(*truth, stop, accuracy);
  }
  accuracy = std::clamp(accuracy, finest_accuracy, coarsest_accuracy);
  try {
    check_uniqueness(problem);
    if (const auto fault = find_ill_posedness(problem)) return none(fault->cause);
    if (!is_box(problem)) return none("its domain is not a box with conditions on whole faces");
    if (!problem.balances.fluxes.empty()) return none("a coefficient jumps under a derivative");
    if (problem.dimension() > max_axes)
      return none(fmt::format("it has more than {} variables", max_axes));
    const problem::Features features = find_features(problem);
    if (features.unresolved > worst_usable_error)
      return none(describe_unresolved(problem, features));
    return judged(problem, features, compute(problem, features.breaks, accuracy, stop));
  } catch (const InputError&) {
    return none("it has no unique solution");
  } catch (const Failure& failure) {
    return none(failure.what());
  }
}

bool is_given(const problem::Problem& problem) {
  return !problem.exact.empty() || problem.reference;
}

Reference find_reference(const problem::Problem& problem, const std::stop_token& stop) {
  if (!problem.exact.empty()) return exact_reference(problem);
  if (problem.reference) return file_reference(problem);
  Reference reference = numerical_reference(problem, stop);
  return stop.stop_requested() ? none(was_stopped) : std::move(reference);
}

}  // namespace reprise::reference
