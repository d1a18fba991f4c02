#include "reprise/solve/solve.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "reprise/problem/samples.h"
#include "reprise/problem/spikes.h"
#include "reprise/problem/well_posed.h"
#include "solve/advice.h"
#include "solve/error_estimator.h"
#include "solve/march.h"
#include "solve/width_sequence.h"

namespace reprise::solve {
namespace {

using network::Activation;
using problem::Method;

// The constants of the search are empirical unless they give another reason.

/// The reference is asked for the tolerance over the first, in the time over the second.
constexpr double reference_margin = 30, reference_time_divisor = 4;

/// The search ends at this part of the tolerance: a wide margin is worth having while it is cheap.
constexpr double cheap_goal = 0.4, costly_goal = 0.9, cheap_search = 2e10;

/// Networks that agree to this part of the tolerance cannot be brought nearer to the reference.
constexpr double settled_agreement = 1e-3;

/// A relative residual above this may belong to no solution at all.
constexpr double far_residual = 3e-3;

/// No unknown is weighed as if it were smaller than this, relative to its expected size.
constexpr double least_relative_size = 1e-6;

/// The relative residual of a march's windows, and the factor on it for the march that tests it.
constexpr double march_per_tolerance = 1e-5, finest_march = 1e-12, coarsest_march = 1e-9;
constexpr double test_march_factor = 30;

/// The tanh units of the first copy of a march.
constexpr double units_per_window = 10, fewest_copy_units = 40, most_copy_units = 1000;

/// Where the data's line of units is this much finer than elsewhere, a window needs no units.
constexpr double covered_by_line = 0.05;

/// The points that stand for a window's samples, and those that tell an unknown's size.
constexpr int window_samples = 16, size_samples = 64;

/// The error that a residual in a narrow feature may cause, if the units cannot follow the feature.
/// It is a load's largest effect on a cantilever, in the units of the relative residual.
constexpr double error_per_narrow_residual = 100;

/// Sines that cannot follow a feature go on while a level gains this much outside it.
constexpr double least_blind_gain = 0.9;

/// The resolution in time of a window in several variables.
constexpr double window_sine_degree = 6, window_tanh_count = 8;

/// A library's layout is narrowed by one level, and its sequence's cost is divided by the second.
constexpr double library_narrowing = 1.6, library_discount = 10;

/// Gauss-Newton steps for a level, while levels cost under `cheap_level` and later.
constexpr double cheap_level = 1e9;
constexpr int cheap_level_steps = 40, costly_level_steps = 8;

/// A start for more units than this is fitted by the normal equations.
constexpr int roughly_copied_units = 300;

/// Another start is tried if there is time for this many fits.
constexpr double restart_reserve = 20;

/// Constant starts, relative to the unknowns' sizes. At 0 a term like u^3 has no slope, and one
/// like log u no value. Each is tried as it is and then far larger, for terms like T^4.
constexpr std::array constant_levels{1.0, -1.0, 0.1, 5.0};
constexpr std::array level_factors{1.0, 100.0};

/// How many networks are tried on a solution that seems to blow up.
constexpr int most_hopeless_attempts = 5;

reference::Reference reference_within(const problem::Problem& problem, double accuracy,
                                      const Budget& budget) {
  std::stop_source alarm;
  const std::jthread timer([&](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    while (!done.stop_requested() && budget.seconds_left() > 0) {
      std::condition_variable_any().wait_for(lock, done, std::chrono::milliseconds(10),
                                             [] { return false; });
    }
    alarm.request_stop();
  });
  return reference::numerical_reference(problem, alarm.get_token(), accuracy);
}

class Search {
 public:
  Search(const problem::Problem& problem, const Options& options)
      : problem_(problem),
        options_(options),
        budget_(options.seconds, options.is_stopped),
        linear_(is_linear(problem)),
        time_(problem::time_axis(problem)),
        features_(find_features(problem)),
        grading_(problem.domain, features_, options.tolerance),
        penalty_(train::make_model(problem, {}, Method::penalty)),
        trial_(trial_model()),
        estimator_(penalty_, find_reference(), !trial_, grading_.test_points()),
        sequences_(make_sequences(penalty_, trial_ ? &*trial_ : nullptr,
                                  grading_.is_needed() ? &grading_ : nullptr)) {
    for (const double size : penalty_.scales.unknown)
      least_sizes_.push_back(least_relative_size * size);
  }

  Solution run() {
    if (time_ && is_ordinary_start(problem_)) march_first(*time_);
    if (options_.head_start) resume(*options_.head_start);
    while (!is_done()) {
      WidthSequence* sequence = most_promising(sequences_);
      if (sequence == nullptr) break;
      fit_next_level(*sequence);
    }
    conclude();
    return std::move(solution_);
  }

 private:
  std::optional<train::Model> trial_model() {
    try {
      return train::make_model(problem_, {}, Method::trial, penalty_.scales);
    } catch (const InputError& error) {
      solution_.notes.push_back(error.cause + "; the method is `penalty`");
      return std::nullopt;
    }
  }

  const reference::Reference& find_reference() {
    const double began = budget_.elapsed();
    solution_.reference.note = "none was asked for";
    if (options_.use_reference) {
      solution_.reference =
          reference_within(problem_, options_.tolerance / reference_margin,
                           Budget(options_.seconds / reference_time_divisor, options_.is_stopped));
    }
    solution_.reference_seconds = budget_.elapsed() - began;
    return solution_.reference;
  }

  /// Solves an initial-value problem in windows, twice to learn the error. Levels then only copy
  /// it.
  void march_first(const problem::TimeAxis& time) {
    const Layout layout(Activation::sin, 1);
    const double accuracy =
        std::clamp(march_per_tolerance * options_.tolerance, finest_march, coarsest_march);
    Budget half(budget_.seconds_left() / 2, options_.is_stopped);
    const March fine =
        march(*sequences_[0].model, time, layout, {accuracy}, features_.breaks[0], half);
    if (fine.stuck_at) {
      stuck_ = fmt::format("the solution seems to blow up or cease to exist near {} = {:.6g}",
                           problem_.domain[0].name, *fine.stuck_at);
    }
    if (!fine.solution) return;
    const March coarse = march(*sequences_[0].model, time, layout, {accuracy, test_march_factor},
                               features_.breaks[0], half);
    if (!coarse.solution) return;
    Values values = fine.solution(estimator_.points());
    const double error = estimator_.distance(coarse.solution(estimator_.points()), values);
    marched_ = {fine.solution, std::move(values), error, {{}}};
    std::vector<double> breaks{0};  // but for those where the data's own line of units is finer
    for (std::size_t i = 1; i < fine.breaks.size(); ++i) {
      const problem::Axis window{"", fine.breaks[i - 1], fine.breaks[i]};
      for (const double place : coordinates(window, window_samples, problem::GridKind::uniform)) {
        marched_->samples[0].push_back(
            std::lerp(problem_.domain[0].low, problem_.domain[0].high, place));
      }
      const double fineness = grading_.fineness({marched_->samples[0].back()});
      if (window.high == 1 || fineness > covered_by_line) breaks.push_back(window.high);
    }
    for (WidthSequence& sequence : sequences_) {
      sequence.copies = true;
      if (sequence.layout.is_sine()) continue;
      sequence.layout.meshes[0] = Mesh::through(breaks);
      sequence.layout.resolution[0] =
          std::clamp(units_per_window * static_cast<double>(breaks.size()), fewest_copy_units,
                     most_copy_units);
      sequence.last_work = fit_work(sequence.layout.units()) + 1e7;
    }
  }

  /// Skips the levels below those that a like problem needed.
  void resume(const Network& network) {
    best_iterate_ = approximation_of(network);
    std::optional<Layout> layout = Layout::recovered_from(network);
    if (!layout) return;
    // Without a reference the next level needs an earlier fit, and a narrower one is cheaper.
    if (!marched_ && estimator_.reference_error() > options_.tolerance / 3) {
      expr::Point anisotropy;
      anisotropy.fill(1.0 / layout->dimension);
      layout = layout->grown(1 / library_narrowing, anisotropy);
    }
    const double work = fit_work(layout->units() * network.model.shape.outputs);
    for (WidthSequence& sequence : sequences_) {
      if (sequence.model->method != network.model.method ||
          sequence.layout.activation != layout->activation ||
          work > first_fit_slack * budget_.affordable()) {
        continue;
      }
      layout->grading = sequence.layout.grading;
      sequence.layout = *layout;
      sequence.last_work = work;
      sequence.cost_factor /= library_discount;
      fit_next_level(sequence);
    }
  }

  bool is_done() const {
    if (solution_.attempts == 0) return false;
    // No width mends a solution that blows up, or one that rounding alone throws off its course.
    const bool chaotic =
        marched_ && marched_->error > options_.tolerance && own_error_ < 2 * marched_->error;
    const bool hopeless = chaotic || ((!stuck_.empty() || features_.unresolved > 1) &&
                                      solution_.attempts > most_hopeless_attempts);
    if (hopeless && estimator_.reference_error() > options_.tolerance) return true;
    const double goal =
        options_.tolerance * (budget_.work() < cheap_search ? cheap_goal : costly_goal);
    return solution_.best.error <= goal || own_error_ < settled_agreement * options_.tolerance ||
           budget_.seconds_left() < 0;
  }

  bool is_blind(const Layout& layout) const {
    return layout.is_sine() && grading_.is_beyond_sines();
  }

  struct Fit {
    Attempt attempt;
    Diagnosis diagnosis;
    bool converged;
  };

  /// Fits a network of the sequence's present layout by `how`, which says whether it converged.
  template <typename How>
  Fit fit(const WidthSequence& sequence, const How& how) {
    Collocation collocation(*sequence.model, sequence.layout, budget_);
    const bool converged = how(collocation);
    collocation.measure(least_sizes_);
    const Diagnosis diagnosis = collocation.diagnose();
    return {
        {collocation.network(), collocation.points(), diagnosis.residual}, diagnosis, converged};
  }

  Fit fit_copy(const WidthSequence& sequence, const Approximation& original) {
    return fit(sequence, [&](Collocation& collocation) {
      collocation.copy(original, false);
      return true;
    });
  }

  Fit fit_from(const WidthSequence& sequence, const Approximation& start) {
    return fit(sequence, [&](Collocation& collocation) {
      if (linear_) {
        if (!sizes_.empty()) collocation.measure(sizes_);
      } else if (start) {
        collocation.copy(start, sequence.layout.units() > roughly_copied_units);
        collocation.measure(least_sizes_);
      } else {
        collocation.start_from_conditions();
      }
      return collocation.solve(sequence.last_work < cheap_level ? cheap_level_steps
                                                                : costly_level_steps);
    });
  }

  /// A nonlinear problem may have trapped the best network so far in a false minimum.
  Fit fit_from_another_start(const WidthSequence& sequence) {
    if (time_ && problem_.dimension() > 1) {
      Layout window = sequence.layout;
      window.resolution[time_->axis] = window.is_sine() ? window_sine_degree : window_tanh_count;
      window.meshes[time_->axis] = {};
      window.grading = nullptr;
      const March marched = march(penalty_, *time_, window, {}, {}, budget_);
      if (marched.solution) return fit_from(sequence, marched.solution);
    }
    const int turn = restarts_++;
    if (turn % 3 == 2) return fit_from(sequence, {});
    return fit(sequence, [&](Collocation& collocation) {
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

  void fit_next_level(WidthSequence& sequence) {
    sequence.finished = !sequence.widen(budget_);
    if (sequence.finished) return;
    const double before = budget_.work();
    Fit next =
        marched_ ? fit_copy(sequence, marched_->solution) : fit_from(sequence, best_iterate_);
    const double work = budget_.work() - before;
    const bool stalled = next.attempt.residual >= std::max(far_residual, least_residual_ / 2) &&
                         least_residual_ > far_residual;
    if (!linear_ && !marched_ && stalled && solution_.attempts > 0 &&
        restart_reserve * work < budget_.affordable()) {
      Fit other = fit_from_another_start(sequence);
      if (other.attempt.residual < next.attempt.residual) next = std::move(other);
    }
    sequence.gain =
        sequence.levels++ == 0 ? 1 : sequence.diagnosis.residual / next.attempt.residual;
    sequence.diagnosis = next.diagnosis;
    sequence.last_work = std::max(work, 4 * std::pow(sequence.layout.units(), 3)) + 1e6;
    sequence.work += budget_.work() - before;
    record(next, sequence.layout);
    sequence.error = std::min(sequence.error, next.attempt.error);
    // Only the reference can tell that what sines miss does not matter, and more of them help only
    // while the residual lies elsewhere.
    sequence.finished =
        !marched_ && is_blind(sequence.layout) &&
        (estimator_.reference_error() > options_.tolerance ||
         sequence.gain * (1 - next.diagnosis.narrow_residual / next.attempt.residual) <
             least_blind_gain);
  }

  void record(Fit& fit, const Layout& layout) {
    Attempt& attempt = fit.attempt;
    const bool follows_features = problem_.dimension() == 1 && layout.line(0);
    double least = features_.unresolved + (follows_features ? 1 : error_per_narrow_residual) *
                                              fit.diagnosis.narrow_residual;
    if (is_blind(layout)) least = std::max(least, 1.0);
    own_error_ =
        std::min(own_error_,
                 marched_ ? estimator_.estimate_copy(attempt, marched_->values,
                                                     marched_->error + features_.unresolved)
                          : estimator_.estimate(attempt, fit.converged && stuck_.empty(), least));
    if (attempt.residual < least_residual_) {
      least_residual_ = attempt.residual;
      best_iterate_ = approximation_of(attempt.network);
      sizes_ = least_sizes_;
      const Values values = best_iterate_(problem_.domain.scattered(size_samples));
      for (std::size_t k = 0; k < values.size(); ++k)
        sizes_[k] += size_about_centre(penalty_, values[k], k);
    }
    const auto rank = [](const Attempt& a) { return std::pair(a.error, a.residual); };
    if (solution_.attempts++ == 0 || rank(attempt) < rank(solution_.best)) {
      solution_.best = attempt;
      best_layout_ = layout;
    }
    if (options_.progress) options_.progress(attempt);
  }

  /// Raises the best network's error by what no agreement can reveal, and gives the reason.
  std::string doubt() {
    Attempt& best = solution_.best;
    const Approximation solution = approximation_of(best.network);
    if (const auto fault = find_ill_posedness(problem_, solution)) {
      best.error = std::max(best.error, 1.0);
      return "the problem is ill posed: " + fault->cause;
    }
    if (best.by_reference || best.error >= 1) return "";  // the reference has allowed for the rest
    const problem::Spike spike = find_missed_spike(
        problem_, solution,
        marched_ ? marched_->samples : best_layout_->unit_coordinates(problem_.domain));
    best.error = std::max(best.error, spike.missed);
    return spike.missed > options_.tolerance ? spike.cause : "";
  }

  void conclude() {
    Shortfall shortfall;
    shortfall.doubt = doubt();
    if (solution_.best.error <= options_.tolerance) {
      const Values values =
          values_of(solution_.best.network, problem_.domain.scattered(size_samples));
      const auto is_zero = [](const auto& unknown) { return problem::finite_peak(unknown) == 0; };
      if (!linear_ && std::ranges::all_of(values, is_zero)) {
        solution_.notes.emplace_back("the solution found is 0; give a `guess` to look for another");
      }
      return;
    }
    if (options_.is_stopped()) return;
    if (features_.unresolved >
        std::max(options_.tolerance, std::min(solution_.best.error, 1.0) / 2))
      shortfall.doubt = describe_unresolved(problem_, features_);
    shortfall.blow_up = stuck_;
    if (!features_.cells.empty())
      shortfall.narrowest = describe_narrowest(problem_.domain, features_);
    shortfall.is_linear = linear_;
    shortfall.has_reference = estimator_.reference_error() < solution_.best.error / 2;
    shortfall.errors_grow = marched_ && marched_->error > options_.tolerance;
    shortfall.networks_agree = own_error_ <= options_.tolerance;
    shortfall.came_near = least_residual_ < far_residual;
    solution_.notes.push_back(advice_for(shortfall));
  }

  struct Marched {
    Approximation solution;
    Values values;  // at the estimator's points
    double error;
    std::vector<std::vector<double>> samples;  // about where the windows took theirs
  };

  const problem::Problem& problem_;
  const Options& options_;
  Budget budget_;
  Solution solution_;
  bool linear_;
  std::optional<problem::TimeAxis> time_;
  problem::Features features_;
  Grading grading_;
  train::Model penalty_;
  std::optional<train::Model> trial_;
  ErrorEstimator estimator_;
  std::vector<WidthSequence> sequences_;
  std::optional<Marched> marched_;
  std::optional<Layout> best_layout_;
  std::string stuck_;
  int restarts_ = 0;

  // The network with the least residual is the start of the next: the reference has no say in it.
  Approximation best_iterate_;
  double least_residual_ = HUGE_VAL;
  std::vector<double> sizes_, least_sizes_;

  double own_error_ = HUGE_VAL;  // the least estimate without the reference
};

}  // namespace

Solution solve(const problem::Problem& problem, const Options& options) {
  problem::Problem unaided = problem;
  unaided.exact.clear();
  return Search(unaided, options).run();
}

}  // namespace reprise::solve
