#include "reference/newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/estimate.h"

namespace reprise::reference {
namespace {

/// Corrections this short that do not shrink are noise: it is the root of the rounding error.
constexpr double correction_noise = 1e-8;

// The rest are empirical. A Jacobian is kept while it contracts the corrections this well.
constexpr double good_contraction = 0.2;
constexpr double damping_growth = 4, damping_cut = 3;
struct NewtonLimits {
  int most_trials;
  double least_damping;
};
constexpr NewtonLimits thorough_limits{150, 1e-4}, quick_limits{30, 0.2};

/// Measures steps against the size that each unknown has, or is about to have.
class ScaledNorm {
 public:
  ScaledNorm(const System& system, const State& state, std::span<const double> step)
      : system_(system), sizes_(system.peaks(step)) {
    for (std::size_t k = 0; k < state.size(); ++k) {
      sizes_[k] = std::max(sizes_[k], max_norm(state[k].data));
    }
    floored_ = floored(sizes_);
  }

  /// An unknown that is still 0 would make its first step look endless, so it can be left out.
  double length(std::span<const double> step, bool with_zeros) const {
    std::vector<double> relative = system_.peaks(step);
    for (std::size_t k = 0; k < relative.size(); ++k) {
      relative[k] *= with_zeros || sizes_[k] == floored_[k] ? 1 / floored_[k] : 0;
    }
    return max_norm(relative);
  }

 private:
  const System& system_;
  std::vector<double> sizes_, floored_;
};

bool solve_linear(System& system, State& state, WorkBudget& budget) {
  const std::vector<double> step = system.correction(system.residual(state, budget), budget);
  system.advance(state, step, 1);
  return std::isfinite(max_norm(step));
}

}  // namespace

bool newton(System& system, State& state, double tolerance, NewtonMode mode, WorkBudget& budget) {
  const auto [most_trials, least_damping] =
      mode == NewtonMode::thorough ? thorough_limits : quick_limits;

  bool is_fresh = !system.is_factored();
  if (is_fresh && !system.factor(state, budget)) return false;
  if (system.is_linear()) return solve_linear(system, state, budget);
  std::vector<double> residual = system.residual(state, budget);
  std::vector<double> step = system.correction(residual, budget);
  double damping = 1;
  for (int trials = 0; trials < most_trials; ++trials) {
    const ScaledNorm norm(system, state, step);
    const double length = norm.length(step, true);
    State trial = state;
    system.advance(trial, step, damping);
    if (length <= tolerance) {
      state = std::move(trial);
      return true;
    }
    std::vector<double> trial_residual = system.residual(trial, budget);
    std::vector<double> next = system.correction(trial_residual, budget);
    const double contraction = norm.length(next, false) / norm.length(step, false);
    if (contraction <= 1 - damping / 4) {
      state = std::move(trial);
      residual = std::move(trial_residual);
      const bool keep_jacobian = damping == 1 && contraction < good_contraction;
      damping = std::min(1.0, damping_growth * damping);
      if (keep_jacobian) {
        step = std::move(next);
        is_fresh = false;
        continue;
      }
    } else if (is_fresh) {
      if (length <= correction_noise) return true;
      if ((damping /= damping_cut) < least_damping) return false;
      continue;
    }
    if (!system.factor(state, budget)) return false;
    step = system.correction(residual, budget);
    is_fresh = true;
  }
  return false;
}

}  // namespace reprise::reference
