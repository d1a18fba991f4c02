#include "diagnosis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "pairs.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/restrictions.h"
#include "reprise/problem/time_axis.h"
#include "reprise/train/objective.h"
#include "verdicts.h"

namespace reprise::analysis {
namespace {

using store::Row;
using train::Status;

/// A run meets the equations and conditions if it misses them by under this part of their terms.
constexpr double small_miss = 1e-3;

/// In a problem's own scales, few misses cause an error this many times their size.
constexpr double most_amplification = 100;

/// A basis falls short if its error is so many times scratch's, and above the study's target or
/// else this relative error. Without a reference, its residual must be the last times scratch's.
constexpr double short_basis_ratio = 3, short_basis_error = 0.01, short_basis_residual = 100;

bool basis_falls_short(const store::Results& results, const KindSummary& kind) {
  const auto field = kind.has_reference ? &train::FinalErrors::rms : &train::FinalErrors::residual;
  std::vector<double> scratch;
  for (const Row& row : rows_of(results, results.plan().kinds[kind.kind].baseline))
    scratch.push_back(measure(row, field));
  if (is_unsolved(kind) || scratch.empty()) return is_unsolved(kind);
  if (!kind.has_reference) return kind.residual > short_basis_residual * median(scratch);
  const std::optional<double> target = results.study().target_error;
  return kind.median_rms > short_basis_ratio * median(scratch) &&
         (target ? kind.median_rms > *target : kind.relative_rms > short_basis_error);
}

const problem::Problem& problem_of(const store::Results& results, int kind) {
  return study::target_of(results.study(), results.plan().kinds[kind]);
}

}  // namespace

const Diagnoser::Known& Diagnoser::known(int kind) {
  const problem::Problem& problem = problem_of(results_, kind);
  const auto [entry, fresh] = known_.try_emplace(&problem);
  if (fresh) {
    entry->second.too_few_points = too_few_points(problem);
    // An initial-value problem has one solution, as a linear one with a reference has.
    if (!is_linear(problem) && !time_axis(problem) && problem.data.empty())
      entry->second.scales = automatic_scales(problem);
  }
  return entry->second;
}

int Diagnoser::count_other_branch(int kind) {
  const std::optional<problem::Scales>& scales = known(kind).scales;
  if (!scales) return 0;
  const double largest_residual =
      small_miss * std::ranges::max(scales->equation) * std::sqrt(scales->equation.size());
  std::optional<train::Model> model;
  std::optional<train::Objective> unseen;
  int count = 0;
  const store::Results::Range range = results_.rows_of(kind);
  for (std::size_t index = range.first; index < range.last; ++index) {
    const train::FinalErrors& errors = results_.rows()[index].errors;
    if (!(errors.relative_rms > solved_error && errors.residual < largest_residual)) continue;
    if (!unseen || model->basis) {
      model = results_.network(index).model;
      model->scales.equation = scales->equation;
      model->scales.condition = scales->condition;
      model->recipe.penalty = 1;
      unseen.emplace(*model, unseen_points(model->problem));
    }
    const double loss = unseen->evaluate(results_.final_weights(index).data(), nullptr)[0];
    const double error = errors.rms / std::ranges::max(scales->unknown);
    count += std::sqrt(loss) < std::min(small_miss, error / most_amplification);
  }
  return count;
}

std::string Diagnoser::of_stop(int kind, Status status) const {
  std::map<int, int> faults;  // runs by fault
  bool inherited = true;
  for (const Row& row : rows_of(results_, kind)) {
    if (row.status != status) continue;
    if (row.fault >= 0) ++faults[row.fault];
    inherited =
        inherited && row.source_run >= 0 && results_.rows()[row.source_run].status == status;
  }
  const std::string opening =
      status == Status::diverged ? "Runs diverged" : "Runs had no gradient to follow";
  const auto commonest = std::ranges::max_element(faults, {}, &std::pair<const int, int>::second);
  if (commonest != faults.end()) {
    return opening + ": " + explain_fault(problem_of(results_, kind), commonest->first);
  }
  if (inherited) return opening + ", as had the runs whose weights they started from.";
  return opening +
         ": a number was not finite. Give a `guess` nearer the solution, or have the optimiser "
         "take shorter steps.";
}

std::string Diagnoser::of_large_error(const KindSummary& kind) {
  if (const std::optional<problem::Finding>& few = known(kind.kind).too_few_points) {
    return fmt::format("The problem has {}. {}", few->cause, few->remedy);
  }
  const std::string raise_points = problem_of(results_, kind.kind).sample
                                       ? "Raise the problem's `sample.interior`"
                                       : "Raise the problem's `points`";
  if (kind.residual_ratio > overfit_ratio) {
    return "There are too few points: the networks meet the equations at the training points, but "
           "not between them. " +
           raise_points + ".";
  }
  if (!is_unsolved(kind)) {
    return "The learning curves are measured at too few points to show the error. " + raise_points +
           ", or error.points.";
  }
  const study::Kind& planned = results_.plan().kinds[kind.kind];
  const train::Recipe& recipe = recipe_of(results_.study(), planned);
  if (!recipe.frozen.empty() || recipe.lora_rank > 0) {
    return "Training fell short, perhaps since `freeze` or `lora` keeps too much of the network "
           "fixed.";
  }
  const auto converged =
      std::ranges::count(rows_of(results_, kind.kind), Status::converged, &Row::status);
  if (2 * converged > kind.seeds) {
    return "Training ended in a local minimum that is no solution, so more epochs will not help. "
           "Raise "
           "network.hidden, or give a `guess`.";
  }
  const bool offers_lm = !traits_of(recipe.optimizer).dense &&
                         train::shape_of(problem_of(results_, kind.kind), recipe).weight_count() <=
                             std::size_t(entry_of(optim::Algorithm::lm).most_weights);
  return fmt::format("Training fell short of the solution. Raise study.epochs or network.hidden{}.",
                     offers_lm ? R"(, or try optimizer.name = "lm")" : "");
}

std::string Diagnoser::operator()(const KindSummary& kind) {
  std::vector<std::string> sentences;
  if (kind.diverged > 0) sentences.push_back(of_stop(kind.kind, Status::diverged));
  if (kind.no_gradient > 0) sentences.push_back(of_stop(kind.kind, Status::no_gradient));
  if (std::ranges::count(rows_of(results_, kind.kind), Status::stalled, &Row::status) > 0) {
    sentences.emplace_back(
        "Some runs have stalled: the rounding of float32 keeps their loss from falling further. "
        R"(Set network.precision = "float64" to go lower.)");
  }
  if (kind.other_branch > 0) {
    sentences.emplace_back(
        "The problem has several solutions, and some runs found one on another branch than the "
        "reference. "
        "Their errors against it mean nothing. Give the problem a `guess` near the solution that "
        "you want.");
  }
  const Verdict own = verdict_alone(kind);
  const study::Kind& planned = results_.plan().kinds[kind.kind];
  if (planned.reuse == reuse::Reuse::basis && !(kind.residual_ratio > overfit_ratio) &&
      basis_falls_short(results_, kind)) {
    sentences.emplace_back(planned.is_control()
                               ? "The control of a basis has no sources, and fits only a constant."
                               : "The basis falls short. A combination of networks is no more "
                                 "accurate than they are, and cannot follow a front that moves "
                                 "with a parameter. Add sources near the target, or use `copy`.");
  } else if ((own == Verdict::not_solved || own == Verdict::under_resolved) &&
             2 * (kind.diverged + kind.no_gradient) < kind.seeds) {
    sentences.push_back(of_large_error(kind));
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace reprise::analysis
