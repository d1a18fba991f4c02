#include "reference/collocation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "reference/march.h"
#include "reference/refinement.h"
#include "reference/steady.h"

namespace reprise::reference {
namespace {

/// Tails overstate the error, so a solution is put to the test once they are this near their goal.
constexpr double near_goal = 30;

/// The work after which a solution within 10 times the accuracy is left as it is. One that
/// is further off is given more.
constexpr double modest_work = 1e10;

class Refinement {
 public:
  Refinement(const problem::Problem& problem, const Structure& structure, const Axes& breaks,
             double accuracy, Effort& effort)
      : problem_(problem),
        structure_(structure),
        time_(structure.time),
        effort_(effort),
        first_mesh_(first_mesh(structure, breaks)),
        mesh_(first_mesh_),
        accuracy_(accuracy),
        tolerance_(accuracy),
        step_tolerance_(std::max(10 * accuracy, problem.dimension() > 1 ? 1e-4 : 0)) {}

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
    for (int pass = 0, stalls = 0; pass < 40 && stalls < 3; ++pass) {
      const bool everywhere = refine_mesh();
      const double before = effort_.spent();
      accept(compare(solve(), latest_.solution, grid));
      const double error = latest_.relative_error();
      if (everywhere) {
        if (error <= accuracy_) return;
        tolerance_ = std::max(1e-14, tolerance_ * std::clamp(accuracy_ / error, 0.01, 0.3));
        stalls = error < 0.8 * best_tested ? 0 : stalls + 1;
        best_tested = std::min(best_tested, error);
      }
      effort_.lower_limit(modest_work * std::max(1.0, std::sqrt(0.1 * error / accuracy_)));
      if (effort_.left() < effort_.spent() - before) throw Exhausted(too_much_work);
    }
  }

  /// Where changes fall slowly, those still to come add up to more than the last.
  void accept(Estimate next) {
    const double change = std::max(next.relative_error(), std::numeric_limits<double>::min());
    const double ratio = std::clamp(change / std::exchange(last_change_, change), 0.5, 0.8);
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
    step_tolerance_ = std::min(everywhere ? step_tolerance_ / 4 : step_tolerance_,
                               std::max(10 * tolerance_, 1e-2 * tail));
    int& stages = mesh_[time_].sizes[0];
    if (everywhere) stages = std::min(stages + 1, first_mesh_[time_].sizes[0] + 4);
    // A very short first step shows a singular start, where more stages gain little.
    const Partition& steps = latest_.solution[0].partitions[time_];
    const double first = steps.width(steps.locate(structure_.start));
    const bool is_singular = everywhere && first < 0.01 * steps.length();
    const double expected = 1.01 * std::pow(step_tolerance_ / last_tolerance, 1.0 / stages);
    first_step_ = first * (is_singular ? 0.125 : expected);
    return everywhere;
  }

  Solution solve() { return time_ < 0 ? solve_at_once() : solve_by_steps(); }

  /// A mesh that is too coarse for a nonlinear problem can blow up where the solution does not.
  Solution solve_by_steps() {
    while (true) {
      try {
        return march(problem_, structure_, mesh_, step_tolerance_, first_step_, effort_);
      } catch (const Exhausted&) {
        throw;
      } catch (const Failure&) {
        if (problem_.dimension() == 1 || problem::is_linear(problem_) || ++retries_ > 4) throw;
        halve(mesh_, time_);
      }
    }
  }

  Solution solve_at_once() {
    const auto from = [&](const Solution& start) {
      return solve_steady(problem_, structure_, mesh_, start, std::max(1e-14, 1e-3 * accuracy_),
                          effort_);
    };
    if (auto solution = from(latest_.solution)) return std::move(*solution);
    if (problem::is_linear(problem_)) {
      throw Failure("collocation makes its equations singular, or not finite somewhere");
    }
    // The last solution may be one that only a coarse mesh has.
    while (++retries_ <= 2) {
      if (latest_.solution.empty() || retries_ > 1) halve(mesh_, time_);
      if (auto solution = from({})) return std::move(*solution);
    }
    if (retries_ == 3) {
      mesh_ = first_mesh_;
      if (const auto rough = continue_steady(problem_, structure_, mesh_, effort_)) {
        if (auto solution = from(*rough)) return std::move(*solution);
      }
    }
    throw Failure("Newton's method found no solution; if there is one, give a `guess` near it");
  }

  const problem::Problem& problem_;
  const Structure& structure_;
  int time_;
  Effort& effort_;
  Mesh first_mesh_, mesh_;
  double accuracy_, tolerance_, step_tolerance_;
  double first_step_ = std::numeric_limits<double>::max();
  double last_change_ = HUGE_VAL;
  int retries_ = 0;
  Estimate latest_;
};

}  // namespace

Estimate collocate(const problem::Problem& problem, const Structure& structure, const Axes& breaks,
                   const Axes& grid, double accuracy, Effort& effort) {
  return Refinement(problem, structure, breaks, accuracy, effort).run(grid);
}

}  // namespace reprise::reference
