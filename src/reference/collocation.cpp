#include "reference/collocation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "reference/march.h"
#include "reference/newton.h"
#include "reference/refinement.h"
#include "reference/steady.h"
#include "reprise/problem/features.h"
#include "reprise/reference/reference.h"

namespace reprise::reference {
namespace {

// The constants of the refinement loop are empirical unless they give another reason.

/// Tails overstate the error, so a solution is put to the test once they are this near their goal.
constexpr double near_goal = 30;

/// The work after which a solution is left as it is, if that part of its error is within the
/// accuracy. One that is further off is given more.
constexpr double modest_work = 1e10, forgiven_part = 0.1;

/// A tested pass stalls unless it brings the error below `least_progress` times the best.
constexpr int most_passes = 40, most_stalls = 3;
constexpr double least_progress = 0.8;

/// Bounds on the factor that tightens the tolerance after a failed test.
constexpr double strongest_tightening = 0.01, mildest_tightening = 0.3;

/// Bounds on the ratio of the geometric series that sums the changes still to come. At the lower,
/// their sum is the last change.
constexpr double least_change_ratio = 0.5, most_change_ratio = 0.8;

/// The tolerance of time steps: relative to that in space, at first in several variables, relative
/// to the tail in space, and its divisor at each test.
constexpr double step_slack = 10, first_step_tolerance = 1e-4, step_tolerance_per_tail = 1e-2;
constexpr double step_tightening = 4;
constexpr int most_added_stages = 4;

/// A first step under this part of the time marks a singular start, and is then cut at each test.
constexpr double singular_first_step = 0.01, singular_step_cut = 0.125;

/// Lets the expected first step pass without a rejection.
constexpr double first_step_margin = 1.01;

/// Newton's tolerance, relative to the accuracy.
constexpr double newton_per_accuracy = 1e-3;

/// How often a failed nonlinear solve is repeated on a halved mesh.
constexpr int marching_retries = 4, steady_retries = 2;

class Refinement {
 public:
  Refinement(const problem::Problem& problem, const Structure& structure, const Axes& breaks,
             double accuracy, WorkBudget& budget)
      : problem_(problem),
        structure_(structure),
        time_(structure.time),
        budget_(budget),
        steady_(problem, structure, budget),
        first_mesh_(first_mesh(structure, breaks)),
        mesh_(first_mesh_),
        accuracy_(accuracy),
        tolerance_(accuracy),
        step_tolerance_(
            std::max(step_slack * accuracy, problem.dimension() > 1 ? first_step_tolerance : 0)) {}

  Estimate run(const Axes& grid) {
    latest_.solution = solve();
    try {
      improve(grid);
    } catch (const Failure&) {
      if (latest_.errors.empty() || latest_.relative_error() > worst_usable_error) throw;
    }
    return std::move(latest_);
  }

 private:
  void improve(const Axes& grid) {
    double best_tested = HUGE_VAL;
    for (int pass = 0, stalls = 0; pass < most_passes && stalls < most_stalls; ++pass) {
      const bool everywhere = refine_mesh();
      const double before = budget_.spent();
      accept(compare(solve(), latest_.solution, grid));
      const double error = latest_.relative_error();
      if (everywhere) {
        if (error <= accuracy_) return;
        tolerance_ = std::max(
            least_tolerance,
            tolerance_ * std::clamp(accuracy_ / error, strongest_tightening, mildest_tightening));
        stalls = error < least_progress * best_tested ? 0 : stalls + 1;
        best_tested = std::min(best_tested, error);
      }
      budget_.lower_limit(modest_work *
                          std::max(1.0, std::sqrt(forgiven_part * error / accuracy_)));
      if (budget_.left() < budget_.spent() - before) throw LimitReached(too_much_work);
    }
  }

  /// Where changes fall slowly, those still to come add up to more than the last.
  void accept(Estimate next) {
    const double change = std::max(next.relative_error(), std::numeric_limits<double>::min());
    const double ratio = std::clamp(change / std::exchange(last_change_, change),
                                    least_change_ratio, most_change_ratio);
    for (std::size_t k = 0; k < next.errors.size(); ++k) {
      next.errors[k] =
          std::max(next.errors[k] * ratio / (1 - ratio), tail_rms(next.solution[k], time_));
    }
    latest_ = std::move(next);
  }

  /// Returns whether every element and step is now finer, so that no error can stay the same.
  bool refine_mesh() {
    const double tail = relative_tail(latest_.solution, time_);
    const bool everywhere =
        std::max(tail, time_ < 0 ? 0 : step_tolerance_) <= near_goal * tolerance_;
    refine(mesh_, time_, latest_.solution, tolerance_, everywhere);
    if (time_ < 0) return everywhere;
    const double last_tolerance = step_tolerance_;
    // Short steps are wasted while the mesh in space is still poor.
    step_tolerance_ = std::min(everywhere ? step_tolerance_ / step_tightening : step_tolerance_,
                               std::max(step_slack * tolerance_, step_tolerance_per_tail * tail));
    // A blow changes a velocity, which the tails of the values do not show in so short a step.
    if (everywhere) halve(mesh_[time_], problem::narrow_cell);
    int& stages = mesh_[time_].sizes[0];
    if (everywhere) stages = std::min(stages + 1, first_mesh_[time_].sizes[0] + most_added_stages);
    // A very short first step shows a singular start, where more stages gain little.
    const Partition& steps = latest_.solution[0].partitions[time_];
    const double first = steps.width(steps.locate(structure_.start));
    const bool is_singular = everywhere && first < singular_first_step * steps.length();
    const double expected =
        first_step_margin * std::pow(step_tolerance_ / last_tolerance, 1.0 / stages);
    first_step_ = first * (is_singular ? singular_step_cut : expected);
    return everywhere;
  }

  Solution solve() { return time_ < 0 ? solve_at_once() : solve_by_steps(); }

  /// A mesh that is too coarse for a nonlinear problem can blow up where the solution does not.
  Solution solve_by_steps() {
    while (true) {
      try {
        return march(problem_, structure_, mesh_, step_tolerance_, first_step_, budget_);
      } catch (const LimitReached&) {
        throw;
      } catch (const Failure&) {
        if (problem_.dimension() == 1 || problem::is_linear(problem_) ||
            ++retries_ > marching_retries)
          throw;
        halve(mesh_, time_);
      }
    }
  }

  Solution solve_at_once() {
    const auto from = [&](const Solution& start) {
      return steady_.solve(mesh_, start,
                           std::max(least_tolerance, newton_per_accuracy * accuracy_));
    };
    if (auto solution = from(latest_.solution)) return std::move(*solution);
    if (problem::is_linear(problem_)) {
      throw Failure("collocation makes its equations singular, or not finite somewhere");
    }
    // The last solution may be one that only a coarse mesh has.
    while (++retries_ <= steady_retries) {
      if (latest_.solution.empty() || retries_ > 1) halve(mesh_, time_);
      if (auto solution = from({})) return std::move(*solution);
    }
    if (retries_ == steady_retries + 1) {
      mesh_ = first_mesh_;
      if (const auto rough = steady_.solve_by_continuation(mesh_)) {
        if (auto solution = from(*rough)) return std::move(*solution);
      }
    }
    throw Failure("Newton's method found no solution; if there is one, give a `guess` near it");
  }

  const problem::Problem& problem_;
  const Structure& structure_;
  int time_;
  WorkBudget& budget_;
  SteadySolver steady_;
  Mesh first_mesh_, mesh_;
  double accuracy_, tolerance_, step_tolerance_;
  double first_step_ = std::numeric_limits<double>::max();
  double last_change_ = HUGE_VAL;
  int retries_ = 0;
  Estimate latest_;
};

}  // namespace

Estimate collocate(const problem::Problem& problem, const Structure& structure, const Axes& breaks,
                   const Axes& grid, double accuracy, WorkBudget& budget) {
  return Refinement(problem, structure, breaks, accuracy, budget).run(grid);
}

}  // namespace reprise::reference
