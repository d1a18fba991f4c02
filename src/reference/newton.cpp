#include "reference/newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace reprise::reference {
namespace {

/// Measures steps against the size that each unknown has, or is about to have.
class Gauge {
 public:
  Gauge(const System& system, const State& state, std::span<const double> step)
      : system_(system), sizes_(system.peaks(step)) {
    for (std::size_t k = 0; k < state.size(); ++k) {
      sizes_[k] = std::max(sizes_[k], peak(state[k].data));
    }
    floored_ = floored(sizes_);
  }

  /// An unknown that is still 0 would make its first step look endless, so it can be left out.
  double length(std::span<const double> step, bool with_zeros) const {
    std::vector<double> shares = system_.peaks(step);
    for (std::size_t k = 0; k < shares.size(); ++k) {
      shares[k] *= with_zeros || sizes_[k] == floored_[k] ? 1 / floored_[k] : 0;
    }
    return peak(shares);
  }

 private:
  const System& system_;
  std::vector<double> sizes_, floored_;
};

bool solve_linear(System& system, State& state, Effort& effort) {
  const std::vector<double> step = system.correction(system.residual(state, effort), effort);
  system.advance(state, step, 1);
  return std::isfinite(peak(step));
}

}  // namespace

bool newton(System& system, State& state, double tolerance, Patience patience, Effort& effort) {
  constexpr double rounding = 1e-8;  // corrections this short that do not shrink are noise
  constexpr double good_contraction = 0.2;
  const int most_trials = patience == Patience::much ? 150 : 30;
  const double least_share = patience == Patience::much ? 1e-4 : 0.2;

  bool is_fresh = !system.is_factored();
  if (is_fresh && !system.factor(state, effort)) return false;
  if (system.is_linear()) return solve_linear(system, state, effort);
  std::vector<double> residual = system.residual(state, effort);
  std::vector<double> step = system.correction(residual, effort);
  double share = 1;
  for (int trials = 0; trials < most_trials; ++trials) {
    const Gauge gauge(system, state, step);
    const double length = gauge.length(step, true);
    State trial = state;
    system.advance(trial, step, share);
    if (length <= tolerance) {
      state = std::move(trial);
      return true;
    }
    std::vector<double> trial_residual = system.residual(trial, effort);
    std::vector<double> next = system.correction(trial_residual, effort);
    const double contraction = gauge.length(next, false) / gauge.length(step, false);
    if (contraction <= 1 - share / 4) {
      state = std::move(trial);
      residual = std::move(trial_residual);
      const bool keep_jacobian = share == 1 && contraction < good_contraction;
      share = std::min(1.0, 4 * share);
      if (keep_jacobian) {
        step = std::move(next);
        is_fresh = false;
        continue;
      }
    } else if (is_fresh) {
      if (length <= rounding) return true;
      if ((share /= 3) < least_share) return false;
      continue;
    }
    if (!system.factor(state, effort)) return false;
    step = system.correction(residual, effort);
    is_fresh = true;
  }
  return false;
}

}  // namespace reprise::reference
