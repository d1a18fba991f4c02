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

/// The operations of a QR factorisation with three rows for each of so many columns.
double fit_work(double columns) { return 6 * std::pow(columns, 3); }

reference::Reference reference_within(const problem::Problem& problem, double accuracy,
                                      double seconds) {
  std::stop_source alarm;
  const std::jthread timer([&](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, done, std::chrono::duration<double>(seconds),
                                           [] { return false; });
    alarm.request_stop();
  });
  return reference::numerical_reference(problem, alarm.get_token(), accuracy);
}

class Search {
 public:
  Search(const problem::Problem& problem, const Options& options)
      : problem_(problem),
        options_(options),
        budget_(options.seconds),
        linear_(is_linear(problem)),
        time_(problem::time_axis(problem)),
        penalty_(train::make_model(problem, {}, Method::penalty)),
        trial_(trial_model()),
        estimator_(penalty_, find_reference(), !trial_),
        sequences_(make_sequences(penalty_, trial_ ? &*trial_ : nullptr)) {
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
    explain();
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
      solution_.reference = reference_within(problem_, options_.tolerance / reference_margin,
                                             options_.seconds / reference_time_divisor);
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
    Budget half(budget_.seconds_left() / 2);
    const March fine = march(*sequences_[0].model, time, layout, accuracy, half);
    if (fine.stuck_at) {
      stuck_ = fmt::format("the solution seems to blow up or cease to exist near {} = {:.6g}",
                           problem_.domain[0].name, *fine.stuck_at);
    }
    if (!fine.solution) return;
    const March coarse =
        march(*sequences_[0].model, time, layout, test_march_factor * accuracy, half);
    if (!coarse.solution) return;
    Values values = fine.solution(estimator_.points());
    const double error = estimator_.distance(coarse.solution(estimator_.points()), values);
    marched_ = {fine.solution, std::move(values), error};
    for (WidthSequence& sequence : sequences_) {
      sequence.copies = true;
      if (sequence.layout.is_sine()) continue;
      sequence.layout.meshes[0] = Mesh::through(fine.breaks);
      sequence.layout.resolution[0] =
          std::clamp(units_per_window * static_cast<double>(fine.breaks.size()), fewest_copy_units,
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
          sequence.layout.activation != layout->activation || work > 4 * budget_.affordable()) {
        continue;
      }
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
    const bool hopeless =
        chaotic || (!stuck_.empty() && solution_.attempts > most_hopeless_attempts);
    if (hopeless && estimator_.reference_error() > options_.tolerance) return true;
    const double goal =
        options_.tolerance * (budget_.work() < cheap_search ? cheap_goal : costly_goal);
    return solution_.best.error <= goal || own_error_ < settled_agreement * options_.tolerance ||
           budget_.seconds_left() < 0;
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
      const March marched = march(penalty_, *time_, window, 0, budget_);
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
    record(next.attempt, next.converged);
    sequence.error = std::min(sequence.error, next.attempt.error);
  }

  void record(Attempt& attempt, bool converged) {
    own_error_ = std::min(
        own_error_, marched_ ? estimator_.estimate_copy(attempt, marched_->values, marched_->error)
                             : estimator_.estimate(attempt, converged && stuck_.empty()));
    if (attempt.residual < least_residual_) {
      least_residual_ = attempt.residual;
      best_iterate_ = approximation_of(attempt.network);
      sizes_ = least_sizes_;
      const Values values = best_iterate_(problem_.domain.scattered(64));
      for (std::size_t k = 0; k < values.size(); ++k) sizes_[k] += problem::finite_peak(values[k]);
    }
    const auto rank = [](const Attempt& a) { return std::pair(a.error, a.residual); };
    if (solution_.attempts++ == 0 || rank(attempt) < rank(solution_.best)) solution_.best = attempt;
    if (options_.progress) options_.progress(attempt);
  }

  void explain() {
    std::vector<std::string>& notes = solution_.notes;
    const Values values = values_of(solution_.best.network, problem_.domain.scattered(16));
    const auto is_zero = [](const auto& unknown) { return problem::finite_peak(unknown) == 0; };
    if (solution_.best.error <= options_.tolerance) {
      if (!linear_ && std::ranges::all_of(values, is_zero)) {
        notes.emplace_back("the solution found is 0; give a `guess` to look for another");
      }
    } else if (!stuck_.empty()) {
      notes.push_back(stuck_);
    } else if (marched_ && marched_->error > options_.tolerance) {
      notes.emplace_back(
          "small errors grow too fast over this domain, as they do in chaos; shorten it");
    } else if (own_error_ <= options_.tolerance) {
      notes.emplace_back(
          "the networks agree with one another but not with the classical reference; if the "
          "problem has several solutions, pick one with a `guess`");
    } else if (!linear_ && !(least_residual_ < far_residual)) {
      notes.emplace_back(
          "no network came near to meeting the equations; there may be no solution, or a `guess` "
          "may lead to it");
    } else {
      notes.emplace_back(
          "the solution has features finer than the networks that fit in the time; raise --seconds "
          "or --tolerance");
    }
  }

  struct Marched {
    Approximation solution;
    Values values;  // at the estimator's points
    double error;
  };

  const problem::Problem& problem_;
  const Options& options_;
  Budget budget_;
  Solution solution_;
  bool linear_;
  std::optional<problem::TimeAxis> time_;
  train::Model penalty_;
  std::optional<train::Model> trial_;
  ErrorEstimator estimator_;
  std::vector<WidthSequence> sequences_;
  std::optional<Marched> marched_;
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
