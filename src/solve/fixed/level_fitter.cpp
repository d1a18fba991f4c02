#include "solve/fixed/level_fitter.h"

#include <algorithm>
#include <array>
#include <utility>

namespace reprise::solve {
namespace {

// These constants are empirical.

/// The points that tell an unknown's size.
constexpr int size_samples = 64;

/// Gauss-Newton steps for a level.
constexpr int cheap_level_steps = 40, costly_level_steps = 8;

/// A start for more units than this is fitted by the normal equations.
constexpr int roughly_copied_units = 300;

/// Another start is tried if there is time for this many fits.
constexpr double restart_reserve = 20;

/// Constant starts, relative to the unknowns' sizes. At 0 a term like u^3 has no slope, and one
/// like log u no value. Each is tried as it is and then far larger, for terms like T^4.
constexpr std::array constant_levels{1.0, -1.0, 0.1, 5.0};
constexpr std::array level_factors{1.0, 100.0};

/// Fits a network by `how`, which says whether it converged.
template <typename How>
Level fit_level(Task& task, const train::Model& model, const Layout& layout, const How& how) {
  const double before = task.budget.work();
  Collocation collocation(model, layout, task.budget);
  const bool converged = how(collocation);
  collocation.measure(task.least_sizes);
  const Diagnosis diagnosis = collocation.diagnose();
  return {{collocation.network(), collocation.points(), diagnosis.residual},
          diagnosis,
          converged,
          task.budget.work() - before};
}

}  // namespace

Level copied_level(Task& task, const train::Model& model, const Layout& layout,
                   const Approximation& original) {
  return fit_level(task, model, layout, [&](Collocation& collocation) {
    collocation.copy(original, false);
    return true;
  });
}

Level ForwardFitter::fit_from(const train::Model& model, const Layout& layout,
                              const Approximation& start, int steps) {
  return fit_level(task_, model, layout, [&](Collocation& collocation) {
    if (task_.is_linear) {
      if (!sizes_.empty()) collocation.measure(sizes_);
    } else if (start) {
      collocation.copy(start, layout.units() > roughly_copied_units);
      collocation.measure(task_.least_sizes);
    } else {
      collocation.start_from_conditions();
    }
    return collocation.solve(steps);
  });
}

/// A nonlinear problem may have trapped the best network so far in a false minimum.
Level ForwardFitter::fit_from_another_start(const train::Model& model, const Layout& layout,
                                            int steps) {
  const int turn = restarts_++;
  if (turn % 3 == 2) return fit_from(model, layout, {}, steps);
  return fit_level(task_, model, layout, [&](Collocation& collocation) {
    if (turn % 3 == 1) {
      return std::ranges::any_of(level_factors, [&](double factor) {
        collocation.start_from_constant(factor *
                                        constant_levels.at(turn / 3 % constant_levels.size()));
        return collocation.solve(cheap_level_steps);
      });
    }
    collocation.start_from_conditions();
    return collocation.solve_by_continuation();
  });
}

Level ForwardFitter::solve(const train::Model& model, const Layout& layout, bool is_cheap) {
  const int steps = is_cheap ? cheap_level_steps : costly_level_steps;
  Level level = fit_from(model, layout, best_iterate_, steps);
  const double work = level.work;
  const bool stalled = level.attempt.residual >= std::max(far_residual, least_residual_ / 2) &&
                       least_residual_ > far_residual;
  if (!task_.is_linear && stalled && levels_ > 0 &&
      restart_reserve * work < task_.budget.affordable()) {
    Level other = fit_from_another_start(model, layout, steps);
    if (other.attempt.residual < level.attempt.residual) level = std::move(other);
  }
  ++levels_;
  level.work = work;
  keep_if_best(level.attempt);
  return level;
}

void ForwardFitter::keep_if_best(const Attempt& attempt) {
  if (!(attempt.residual < least_residual_)) return;
  least_residual_ = attempt.residual;
  best_iterate_ = approximation_of(attempt.network);
  sizes_ = task_.least_sizes;
  const Values values = best_iterate_(task_.problem.domain.scattered(size_samples));
  for (std::size_t k = 0; k < values.size(); ++k)
    sizes_[k] += size_about_centre(task_.penalty, values[k], k);
}

}  // namespace reprise::solve
