#include "reprise/solve/solve.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "reprise/problem/inverse.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/spikes.h"
#include "reprise/problem/well_posed.h"
#include "solve/advice.h"
#include "solve/deep/deep_sequence.h"
#include "solve/error_estimator.h"
#include "solve/fixed/ode_march.h"
#include "solve/fixed/shape_sequence.h"
#include "solve/fixed/width_sequence.h"
#include "solve/inverse/inverse_search.h"
#include "solve/timed_reference.h"
#include "solve/windows/window_sequence.h"

namespace reprise::solve {
namespace {

// The constants of the search are empirical unless they give another reason.

/// The reference is asked for the tolerance over this.
constexpr double reference_margin = 30;

/// The search ends at this part of the tolerance: a wide margin is worth having while it is cheap.
constexpr double cheap_goal = 0.4, costly_goal = 0.9, cheap_search = 2e10;

/// Networks that agree to this part of the tolerance cannot be brought nearer to the reference.
constexpr double settled_agreement = 1e-3;

/// The relative residual of a march's windows, and the factor on it for the march that tests it.
constexpr double march_per_tolerance = 1e-5, finest_march = 1e-12, coarsest_march = 1e-9;
constexpr double test_march_factor = 30;

/// Where the data's line of units is this much finer than elsewhere, a window needs no units.
constexpr double covered_by_line = 0.05;

/// The points that stand for a window's samples, and those that tell whether a solution is 0.
constexpr int window_samples = 16, zero_samples = 64;

/// A library's layout is narrowed by one level.
constexpr double library_narrowing = 1.6;

/// The factor on the cost of training, where windows are nearly always better.
constexpr double deep_beside_windows = 10;

/// Fixed features stall on a front. So once there are windows or trained layers, each level that
/// gains less than the first multiplies its sequence's cost by the second.
constexpr double least_gain_beside_rival = 1.5, stall_beside_rival = 2;

/// A network with a smaller error has found the solution, and lacks only resolution.
constexpr double near_error = 0.05;

/// An error of so many times the residual is put down to the problem, and not to the networks.
constexpr double ill_conditioned = 1e4;

/// How many networks are tried on a solution that seems to blow up.
constexpr int most_hopeless_attempts = 5;

bool has_fixed_features(const Network& network) {
  return !network.model.windows && network.model.shape.hidden.size() == 1;
}

/// Shares the time among the sequences, and keeps the best network of any.
class Search {
 public:
  Search(const problem::Problem& problem, const Options& options)
      : problem_(problem),
        options_(options),
        task_(problem, options, solution_.notes),
        estimator_(task_.penalty, find_reference(), task_.may_be_singular_at_corners(),
                   task_.features),
        fitter_(task_),
        widths_(make_width_sequences(task_, fitter_,
                                     estimator_.reference_error() <= options.tolerance)),
        shapes_(make_shape_sequences(task_, fitter_)) {
    for (WidthSequence& sequence : widths_) sequences_.push_back(&sequence);
    if (evolution_) {
      for (const SpaceLayout::Kind kind : window_kinds(*evolution_)) add_windows(kind);
    }
    for (ShapeSequence& sequence : shapes_) sequences_.push_back(&sequence);
    // Points that follow the residual would never find a narrow feature of the data.
    if (task_.suits_boxes && problem.dimension() > 1 && !task_.grading.is_needed())
      sequences_.push_back(&deep_.emplace(task_, estimator_));
    if (deep_ && evolution_) deep_->cost_factor *= deep_beside_windows;
  }

  Solution run() {
    if (task_.suits_boxes && task_.time && is_ordinary_start(problem_)) march_first(*task_.time);
    if (options_.first_iterate) fitter_.start_from(approximation_of(*options_.first_iterate));
    if (options_.head_start) resume(*options_.head_start);
    while (!is_done()) {
      Sequence* sequence = most_promising(sequences_, options_.tolerance);
      if (sequence == nullptr) break;
      advance(*sequence);
      if (windows_.size() != 1) continue;
      if (const auto kind = windows_[0].steadier_kind()) add_windows(*kind);
    }
    conclude();
    return std::move(solution_);
  }

 private:
  const reference::Reference& find_reference() {
    const double began = task_.budget.elapsed();
    solution_.reference.note = "none was asked for";
    if (!task_.suits_boxes) {
      solution_.reference.note = "no classical method here suits this problem";
    } else if (options_.reference) {
      solution_.reference = *options_.reference;
    } else if (options_.use_reference) {
      solution_.reference =
          timed_reference(problem_, options_.tolerance / reference_margin, options_);
    }
    solution_.reference_seconds = task_.budget.elapsed() - began;
    return solution_.reference;
  }

  void add_windows(SpaceLayout::Kind kind) {
    sequences_.push_back(&windows_.emplace_back(task_, evolution_.value(), estimator_, kind));
  }

  /// Solves an initial-value problem in windows, twice to learn the error. Levels then only copy
  /// it.
  void march_first(const problem::TimeAxis& time) {
    const train::Model& model = task_.trial ? *task_.trial : task_.penalty;
    const std::vector<double>& stops = task_.features.breaks[0];
    const double accuracy =
        std::clamp(march_per_tolerance * options_.tolerance, finest_march, coarsest_march);
    Budget half(task_.budget.seconds_left() / 2, options_.is_stopped);
    const OdeMarch fine = march_ode(model, time.start, {accuracy}, stops, half);
    if (fine.stuck_at) {
      stuck_ = fmt::format("the solution seems to blow up or cease to exist near {} = {:.6g}",
                           problem_.domain[0].name, *fine.stuck_at);
    }
    if (!fine.solution) return;
    const OdeMarch coarse =
        march_ode(model, time.start, {accuracy, test_march_factor}, stops, half);
    if (!coarse.solution) return;
    Values values = fine.solution(estimator_.points());
    const double error = estimator_.distance(coarse.solution(estimator_.points()), values);
    marched_ = {fine.solution, std::move(values), error, {0}, {{}}};
    for (std::size_t i = 1; i < fine.breaks.size(); ++i) {
      const problem::Axis window{"", fine.breaks[i - 1], fine.breaks[i]};
      for (const double place : coordinates(window, window_samples, problem::GridKind::uniform)) {
        marched_->samples[0].push_back(
            std::lerp(problem_.domain[0].low, problem_.domain[0].high, place));
      }
      const double fineness = task_.grading.fineness({marched_->samples[0].back()});
      if (window.high == 1 || fineness > covered_by_line) marched_->breaks.push_back(window.high);
    }
    for (WidthSequence& sequence : widths_) sequence.copy(*marched_);
  }

  /// Goes on from what a like problem needed.
  void resume(const Network& network) {
    if (network.model.windows) {
      for (WindowSequence& sequence : windows_) sequence.go_first();
      return;
    }
    const bool may_start = !is_chosen_by_guess(problem_);
    if (may_start && !options_.first_iterate) fitter_.start_from(approximation_of(network));
    if (may_start && deep_ && network.model.shape.hidden.size() > 1) {
      deep_->resume_from(network);
      return advance(*deep_);
    }
    std::optional<Layout> layout = Layout::recovered_from(network);
    if (!layout) return;
    // Without a reference the next level needs an earlier fit, and a narrower one is cheaper.
    if (!marched_ && estimator_.reference_error() > options_.tolerance / 3) {
      expr::Point anisotropy;
      anisotropy.fill(1.0 / layout->dimension);
      layout = layout->grown(1 / library_narrowing, anisotropy);
    }
    for (WidthSequence& sequence : widths_) {
      if (sequence.resume_at(*layout, network.model.method)) advance(sequence);
    }
  }

  bool is_done() const {
    if (solution_.attempts == 0) return false;
    // No width mends a solution that blows up, or one that rounding alone throws off its course.
    const bool chaotic =
        marched_ && marched_->error > options_.tolerance && own_error_ < 2 * marched_->error;
    const bool hopeless = chaotic || ((!stuck_.empty() || task_.features.unresolved > 1) &&
                                      solution_.attempts > most_hopeless_attempts);
    if (hopeless && estimator_.reference_error() > options_.tolerance) return true;
    if (task_.budget.seconds_left() < 0) return true;
    const bool is_cheap = task_.budget.work() < cheap_search;
    if (is_cheap && may_hide_variation_ && estimator_.reference_error() > options_.tolerance)
      return false;
    const double goal = options_.tolerance * (is_cheap ? cheap_goal : costly_goal);
    return solution_.best.error <= goal || own_error_ < settled_agreement * options_.tolerance;
  }

  void advance(Sequence& sequence) {
    std::optional<Fit> fit = advanced(sequence, task_.budget);
    if (!fit) return;
    record(*fit);
    sequence.note_error(fit->attempt.error);
    if (has_rival_to_fixed_features() && has_fixed_features(fit->attempt.network) &&
        sequence.levels > 1 && sequence.gain < least_gain_beside_rival) {
      sequence.cost_factor *= stall_beside_rival;
    }
  }

  bool has_rival_to_fixed_features() const {
    const auto has_begun = [](const Sequence& sequence) { return sequence.levels > 0; };
    return std::ranges::any_of(windows_, has_begun) || (deep_ && has_begun(*deep_));
  }

  void forget_estimates() {
    solution_.best.error = own_error_ = HUGE_VAL;
    for (Sequence* sequence : sequences_) sequence->error = 1;
  }

  void record(Fit& fit) {
    Attempt& attempt = fit.attempt;
    const double own_error = fit.peer
                                 ? estimator_.estimate_by_peer(attempt, *fit.peer, fit.least_error)
                                 : estimator_.estimate(attempt, fit.converged && stuck_.empty(),
                                                       fit.least_error, fit.caution);
    if (estimator_.found_variation() && !solution_.best.by_reference) forget_estimates();
    own_error_ = std::min(own_error_, own_error);
    least_residual_ = std::min(least_residual_, attempt.residual);
    const auto rank = [](const Attempt& a) { return std::pair(a.error, a.residual); };
    if (solution_.attempts++ == 0 || rank(attempt) < rank(solution_.best)) {
      solution_.best = attempt;
      best_samples_ = std::move(fit.samples);
      may_hide_variation_ = estimator_.took_for_constant();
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
    const problem::Spike spike = find_missed_spike(problem_, solution, best_samples_);
    best.error = std::max(best.error, spike.missed);
    return spike.missed > options_.tolerance ? spike.cause : "";
  }

  void conclude() {
    Shortfall shortfall;
    shortfall.doubt = doubt();
    if (solution_.best.error <= options_.tolerance) {
      const Values values =
          values_of(solution_.best.network, problem_.domain.scattered(zero_samples));
      const auto is_zero = [](const auto& unknown) { return problem::finite_peak(unknown) == 0; };
      if (!task_.is_linear && std::ranges::all_of(values, is_zero)) {
        solution_.notes.emplace_back("the solution found is 0; give a `guess` to look for another");
      }
      return;
    }
    if (options_.is_stopped()) return;
    const problem::Features& features = task_.features;
    if (features.unresolved > std::max(options_.tolerance, std::min(solution_.best.error, 1.0) / 2))
      shortfall.doubt = describe_unresolved(problem_, features);
    shortfall.blow_up = stuck_;
    if (!features.cells.empty())
      shortfall.narrowest = describe_narrowest(problem_.domain, features);
    shortfall.is_linear = task_.is_linear;
    shortfall.has_reference = estimator_.reference_error() < solution_.best.error / 2;
    shortfall.errors_grow = marched_ && marched_->error > options_.tolerance;
    shortfall.networks_agree = own_error_ <= options_.tolerance;
    shortfall.is_ill_conditioned = own_error_ > ill_conditioned * least_residual_;
    shortfall.came_near = least_residual_ < far_residual || solution_.best.error < near_error;
    solution_.notes.push_back(advice_for(shortfall));
  }

  const problem::Problem& problem_;
  const Options& options_;
  Solution solution_;
  Task task_;
  ErrorEstimator estimator_;
  ForwardFitter fitter_;
  std::vector<WidthSequence> widths_;
  std::vector<ShapeSequence> shapes_;
  std::optional<Evolution> evolution_ =
      task_.suits_boxes ? evolution_of(task_.penalty) : std::nullopt;
  std::deque<WindowSequence> windows_;
  std::optional<DeepSequence> deep_;
  std::vector<Sequence*> sequences_;
  std::optional<Marched> marched_;
  std::vector<std::vector<double>> best_samples_;
  std::string stuck_;
  bool may_hide_variation_ = false;  // in an unknown that the best network has as constant
  double least_residual_ = HUGE_VAL;
  double own_error_ = HUGE_VAL;  // the least estimate without the reference
};

}  // namespace

Solution solve(const problem::Problem& problem, const Options& options) {
  if (is_inverse(problem)) return solve_inverse(problem, options);
  problem::Problem unaided = with_interfaces(problem);
  unaided.exact.clear();
  return Search(unaided, options).run();
}

}  // namespace reprise::solve
