#include "reference/march.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/newton.h"
#include "reference/refinement.h"
#include "reference/step_history.h"
#include "reprise/expr/calculus.h"

namespace reprise::reference {
namespace {

// The constants of the step controller are empirical unless they give another reason.

/// An unknown this many times below its peak has decayed. It is followed down to `deepest_decay`
/// times its peak, until that has cost so many rejected steps or needs steps of `tiny_step`.
constexpr double deep_decay = 1e3, deepest_decay = 1e-20, tiny_step = 1e-9;
constexpr int most_decay_rejections = 40;

/// Newton's tolerance: for the initial values, and for a step relative to the step's.
constexpr double initial_tolerance = 1e-13, newton_per_step_tolerance = 0.01;

/// The fixed work of a step for each unknown, in WorkBudget's unit.
constexpr double implicit_step_work = 2e5;

/// Rounding spoils a step shorter than this, relative to the time. Near 0, the time counts as
/// `least_time` times the length of the axis.
constexpr double shortest_step = 1e-13, least_time = 1e-12;

/// The usual safety factor on the predicted step, and bounds on the factor that changes a step.
constexpr double step_safety = 0.85, least_step_growth = 1.5, most_step_growth = 6;
struct StepCut {
  double strongest, mildest;
};
constexpr StepCut first_cut{0.2, 0.7}, repeated_cut{0.06, 0.25};

class March {
 public:
  March(const problem::Problem& problem, const Structure& structure, const Mesh& mesh,
        double tolerance, WorkBudget& budget)
      : problem_(problem),
        time_(structure.time),
        stops_(mesh[time_]),
        tolerance_(tolerance),
        budget_(budget),
        discretisation_(structure, mesh),
        system_(problem, discretisation_),
        steps_(time_, structure.start) {}

  Solution run(double first_step) {
    const State initial = initial_state();
    const double start = discretisation_.structure().start;
    for (const int direction : {-1, 1}) {
      now_ = start;
      last_ = initial;
      last_end_ = -1;
      last_length_ = 2;
      peaks_.assign(initial.size(), 0);
      double length = direction * std::min(first_step, stops_.length());
      for (const double stop : stops_ahead(stops_.breaks, start, direction)) {
        length = advance_to(stop, length);
      }
    }
    return steps_.join();
  }

 private:
  /// The state of a step of length 2 that meets the conditions on time.
  State initial_state() {
    const Structure& structure = discretisation_.structure();
    expr::Site at_start;
    at_start[time_] = structure.start;
    std::vector<expr::Expr> taylor(problem_.unknowns.size());
    for (std::size_t k = 0; k < problem_.guess.size(); ++k) {
      expr::Expr guess = problem_.guess[k].formula, power = 1;
      for (int order = 0; order <= structure.orders[k][time_]; ++order) {
        taylor[k] = taylor[k] + expr::hold(guess, at_start) * power;
        guess = expr::derivative(guess, time_);
        power = power * (expr::Expr::variable(time_) + 1) / (order + 1);
      }
    }
    System conditions(problem_, discretisation_, true);
    State state = problem_.guess.empty() ? discretisation_.zero() : discretisation_.fit(taylor);
    if (newton(conditions, state, initial_tolerance, NewtonMode::thorough, budget_)) return state;
    state = discretisation_.fit(std::vector<expr::Expr>(taylor.size(), 1));
    if (newton(conditions, state, initial_tolerance, NewtonMode::thorough, budget_)) return state;
    throw Failure("its initial conditions cannot be solved for the initial values");
  }

  /// The Taylor polynomial at the end of the last step, as a state of the next.
  State continued(double length) const {
    State state;
    for (std::size_t k = 0; k < last_.size(); ++k) {
      const Space& space = discretisation_.spaces(static_cast<int>(k))[time_];
      AxisMap onward;
      for (int order = 0; order < space.size(); ++order) {
        if (order > discretisation_.structure().orders[k][time_]) {
          onward.add_row(0, 0);
          continue;
        }
        const AxisMap at_end = space.values(std::span(&last_end_, 1), order);
        const double unit = std::pow(length / last_length_, order);
        std::ranges::transform(at_end[0].weights, onward.add_row(0, space.size()).begin(),
                               [&](double weight) { return unit * weight; });
      }
      state.push_back(onward.apply(last_[k], time_));
    }
    return state;
  }

  /// A step's tail in time, relative to the largest that each unknown has been. That size follows a
  /// deep decay part of the way down, since what has all but died out may grow again.
  double relative_tail(const Solution& step, std::vector<double>& peaks) const {
    for (std::size_t k = 0; k < step.size(); ++k) peaks[k] = std::max(peaks[k], step[k].rms());
    std::vector<double> sizes = floored(peaks);
    for (std::size_t k = 0; k < step.size() && decay_rejections_ < most_decay_rejections; ++k) {
      sizes[k] = std::clamp(deep_decay * step[k].rms(), deepest_decay * sizes[k], sizes[k]);
    }
    for (std::size_t k = 0; k < step.size(); ++k) {
      sizes[k] = tails(step[k], time_, sizes[k])[0].size;
    }
    return max_norm(sizes);
  }

  bool has_decayed(const Solution& step) const {
    for (std::size_t k = 0; k < step.size(); ++k) {
      if (deep_decay * step[k].rms() < peaks_[k]) return true;
    }
    return false;
  }

  /// Takes a step if it is good enough. Returns its error over what is allowed.
  double try_step(double length, double end, double origin) {
    budget_.spend(implicit_step_work * static_cast<double>(last_.size()));
    State state = continued(length);
    system_.set_step(now_, length);
    const NewtonMode mode = last_end_ < 0 ? NewtonMode::thorough : NewtonMode::quick;
    if (!newton(system_, state, std::max(least_tolerance, newton_per_step_tolerance * tolerance_),
                mode, budget_)) {
      return HUGE_VAL;
    }
    const Solution step = discretisation_.solution(state);
    std::vector<double> peaks = peaks_;
    // A start that is not smooth looks the same at every scale, so only the small fraction of the
    // whole that the first steps cover can make them good enough.
    const double fraction = std::sqrt(std::abs(now_ - origin + length) / stops_.length());
    const double excess =
        relative_tail(step, peaks) / std::max(least_tolerance, tolerance_ / fraction);
    // A decay into rounding noise is rough at any length of step, and cannot be followed.
    const bool is_tiny = std::abs(length) < tiny_step * stops_.length();
    if ((excess > 1 || is_tiny) && has_decayed(step)) {
      decay_rejections_ = is_tiny ? most_decay_rejections : decay_rejections_ + 1;
    }
    if (excess > 1) return excess;
    steps_.add(step, end);
    now_ = end;
    last_ = std::move(state);
    last_end_ = 1;
    last_length_ = length;
    peaks_ = std::move(peaks);
    return excess;
  }

  /// Returns the length to go on with. It is changed only for a real gain, since steps of one
  /// length share a Jacobian.
  double advance_to(double stop, double wanted) {
    const double origin = now_;
    int rejections = 0;
    while (now_ != stop) {
      if (std::abs(wanted) <
          shortest_step * std::max(std::abs(now_), least_time * stops_.length())) {
        throw Failure(
            fmt::format("the numerical method could not follow its solution past {} = {:.6g}, "
                        "where that may blow up, branch or form a very thin front",
                        problem_.domain[time_].name, now_));
      }
      double left = std::ceil((stop - now_) / wanted);
      const double length = (stop - now_) / left;
      while (left > 0) {
        const double excess = try_step(length, left == 1 ? stop : now_ + length, origin);
        const double gain = step_safety * std::pow(excess, -1.0 / stops_.sizes[0]);
        if (excess > 1) {
          // One rejection after another means that the error does not fall at the method's order.
          const StepCut cut = rejections == 0 ? first_cut : repeated_cut;
          wanted = length * std::clamp(gain, cut.strongest, cut.mildest);
          ++rejections;
          break;
        }
        rejections = 0;
        --left;
        if (gain > least_step_growth && left * (1 - 1 / gain) > system_.factoring_cost() / 2) {
          wanted = length * std::min(gain, most_step_growth);
          break;
        }
      }
    }
    return wanted;
  }

  const problem::Problem& problem_;
  int time_;
  const Partition& stops_;
  double tolerance_;
  WorkBudget& budget_;
  Discretisation discretisation_;
  System system_;
  StepHistory steps_;

  double now_ = 0;
  State last_;            // of the last step, or the initial one
  double last_end_ = -1;  // where in that state's own time `now_` lies
  double last_length_ = 2;
  std::vector<double> peaks_;
  int decay_rejections_ = 0;
};

}  // namespace

Solution march(const problem::Problem& problem, const Structure& structure, const Mesh& mesh,
               double tolerance, double first_step, WorkBudget& budget) {
  return March(problem, structure, mesh, tolerance, budget).run(first_step);
}

}  // namespace reprise::reference
