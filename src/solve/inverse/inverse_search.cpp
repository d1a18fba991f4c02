#include "solve/inverse/inverse_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reprise/problem/inverse.h"
#include "reprise/problem/spikes.h"
#include "reprise/reference/made_up_data.h"
#include "reprise/solve/reference.h"
#include "solve/advice.h"
#include "solve/fixed/shape_sequence.h"
#include "solve/fixed/width_sequence.h"
#include "solve/inverse/deep_inverse_sequence.h"
#include "solve/inverse/inverse_fitter.h"
#include "solve/inverse/inverse_judge.h"

namespace reprise::solve {
namespace {

/// The search ends at this part of the tolerance. Empirical.
constexpr double inverse_goal = 0.7;

/// Made-up data are this much more accurate than the tolerance, if the reference can be.
constexpr double data_margin = 1000;

/// With its data drawn, and without any true value or weight of the user's.
problem::Problem as_posed(problem::Problem problem, const Options& options, Solution& solution) {
  solution.reference.note = "the data judge the solution";
  if (has_made_up_data(problem)) {
    const WorkClock clock;
    solution.reference =
        !reference::is_given(problem) && suits_boxes(problem)
            ? reference::numerical_reference(problem, {}, options.tolerance / data_margin)
            : reference_for_runs(problem);
    solution.reference_seconds = clock.seconds();
    problem = with_drawn_data(std::move(problem), solution.reference, options.seed);
  }
  problem.exact.clear();
  problem.reference.reset();
  for (problem::FittedConstant& constant : problem.fitted) constant.truth.reset();
  for (problem::Measurements& quantity : problem.data) {
    quantity.weight = 1;
    quantity.made_up.reset();
  }
  return problem;
}

std::string advice_on(const Task& task, const Attempt& best) {
  if (!task.features.cells.empty() && best.residual > task.tolerance)
    return "the formulas have a narrow feature " +
           describe_narrowest(task.problem.domain, task.features) +
           ". Allow more --seconds, or a larger --tolerance";
  if (best.residual > far_residual) {
    return "no network came near to meeting the equations and conditions. They may contradict one "
           "another, or the solution may be too rough. Try other guesses, or allow more --seconds";
  }
  return "the standard errors include what is known of the numerical error. Allow more --seconds, "
         "or a larger --tolerance";
}

}  // namespace

Solution solve_inverse(const problem::Problem& given, const Options& options) {
  Solution solution;
  const problem::Problem problem = as_posed(given, options, solution);
  Task task(problem, options, solution.notes);
  ErrorEstimator estimator(task.penalty, {}, true, task.features);
  InverseJudge judge(problem);
  InverseFitter fitter(task);
  std::vector<WidthSequence> widths = make_width_sequences(task, fitter, false);
  std::vector<Sequence*> sequences;
  sequences.reserve(widths.size());
  for (WidthSequence& sequence : widths) sequences.push_back(&sequence);
  std::vector<ShapeSequence> shapes =
      task.suits_boxes ? std::vector<ShapeSequence>() : make_shape_sequences(task, fitter);
  for (ShapeSequence& sequence : shapes) sequences.push_back(&sequence);
  // A trained network has no term for roughness, which an unknown field needs.
  DeepInverseSequence deep(task);
  if (task.suits_boxes && problem.dimension() > 1 && !task.grading.is_needed() &&
      !problem.data.empty() && unknown_fields(problem).empty())
    sequences.push_back(&deep);

  Attempt& best = solution.best;
  std::vector<std::vector<double>> best_samples;
  while (solution.attempts == 0 ||
         (best.error > inverse_goal * options.tolerance && task.budget.seconds_left() > 0)) {
    Sequence* sequence = most_promising(sequences, options.tolerance);
    if (sequence == nullptr) break;
    std::optional<Fit> fit = advanced(*sequence, task.budget);
    if (!fit) continue;
    judge.estimate(*fit, estimator);
    const Attempt& attempt = fit->attempt;
    // The first network has no other to be compared with, which must not hold its sequence back.
    sequence->note_error(solution.attempts == 0 ? attempt.residual : attempt.error);
    if (solution.attempts > 0) best.error = std::max(best.error, judge.shortfall(best));
    if (solution.attempts++ == 0 ||
        std::pair(attempt.error, attempt.residual) < std::pair(best.error, best.residual)) {
      best = attempt;
      best_samples = std::move(fit->samples);
    }
    if (options.progress) options.progress(attempt);
  }
  const problem::Spike spike =
      find_missed_spike(forward_problem(problem, fitted_values(problem, best.network.weights)),
                        approximation_of(best.network), best_samples);
  best.error = std::max(best.error, spike.missed);
  if (spike.missed > options.tolerance) {
    solution.notes.push_back(advice_for({.doubt = spike.cause}));
  } else if (best.error > options.tolerance && !options.is_stopped()) {
    solution.notes.push_back(advice_on(task, best));
  }
  return solution;
}

}  // namespace reprise::solve
