#include "reprise/solve/combination.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "reprise/base/threads.h"
#include "reprise/problem/features.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/sampling.h"
#include "reprise/problem/spikes.h"
#include "reprise/problem/variation.h"
#include "reprise/problem/well_posed.h"
#include "reprise/reuse/basis.h"
#include "reprise/train/basis.h"
#include "reprise/train/objective.h"
#include "reprise/train/validator.h"
#include "solve/error_estimator.h"
#include "solve/library/combination_error.h"
#include "solve/task.h"
#include "solve/timed_reference.h"

namespace reprise::solve {
namespace {

// These constants are empirical.

/// The points of the fit for each variable, of which there are as many again to test it. They are
/// the same for all problems on a domain, so that these share the members' values.
constexpr int fitted_points_per_variable = 600;

/// The weight of the conditions in the loss.
constexpr double combination_penalty = 10;

/// Of a larger library, those are combined that have the least loss at so many points.
constexpr std::size_t most_combined = 48;
constexpr int screening_points = 128;

/// The reference is asked for this part of the tolerance, and only if the estimate from the
/// residual is within the factor of it. Beyond that, a reference would mostly be wasted.
constexpr double judge_accuracy = 0.2, promising_factor = 50;

/// `find_missed_spike` takes the fit to have seen what lies between so many coordinates an axis.
constexpr int spike_samples = 30;

train::Model model_for(const problem::Problem& given, problem::Scales scales, train::Basis basis) {
  train::Model model = train::combination_model(given, std::move(scales), std::move(basis));
  model.problem.exact.clear();
  model.problem.sample = usual_sample(given, fitted_points_per_variable * given.dimension());
  model.recipe.penalty = combination_penalty;
  return model;
}

problem::Points test_points(const train::Model& model) {
  return model.problem.domain.scattered(model.problem.sample.value().interior);
}

/// The members with the least loss at the points, in their order. Those that are not finite at a
/// point would spoil every combination, and are left out.
train::Basis screened(const train::Model& model, const problem::Points& points) {
  std::vector<std::pair<double, std::size_t>> losses;
  const train::Basis& members = model.basis.value();
  for (std::size_t i = 0; i < members.size(); ++i) {
    const train::Model alone = train::with_basis(model, {members[i]});
    const double loss =
        train::Objective(alone, points).evaluate(train::only_member(alone, 0).data(), nullptr)[0];
    if (std::isfinite(loss)) losses.emplace_back(loss, i);
  }
  std::ranges::sort(losses);
  losses.resize(std::min(losses.size(), most_combined));
  std::ranges::sort(losses, {}, &std::pair<double, std::size_t>::second);
  train::Basis kept;
  for (const auto& [loss, index] : losses) kept.push_back(members[index]);
  return kept;
}

std::optional<Network> fitted(train::Model model) {
  const auto screen = [&](const problem::Points& points) {
    train::Basis kept = screened(model, points);
    model = train::with_basis(std::move(model), std::move(kept));
  };
  if (model.basis.value().size() > most_combined)
    screen(model.problem.domain.scattered(screening_points));
  const problem::Points points = training_grid(model.problem);
  for (const bool screens : {false, true}) {
    if (screens) screen(points);
    if (model.basis.value().empty()) break;
    train::Objective objective(model, points);
    reuse::BasisFit fit = reuse::fit_basis(model, objective);
    if (std::isfinite(fit.loss)) return Network{std::move(model), std::move(fit.coefficients)};
  }
  return std::nullopt;
}

problem::SolutionValues as_solution(const Network& combination) {
  return [&](const problem::Points& points) { return combined_values(combination, points); };
}

double missed_spike(const Network& network) {
  const problem::Problem& problem = network.model.problem;
  std::vector<std::vector<double>> samples;
  samples.reserve(problem.domain.size());
  for (int axis = 0; axis < problem.dimension(); ++axis)
    samples.push_back(coordinates(problem.domain[axis], spike_samples, problem::GridKind::uniform));
  return find_missed_spike(problem, as_solution(network), samples).missed;
}

void judge(Solution& solution, const problem::Features& features, const Options& options) {
  const train::Model& model = solution.best.network.model;
  const WorkClock clock;
  solution.reference = timed_reference(model.problem, judge_accuracy * options.tolerance, options);
  solution.reference_seconds = clock.seconds();
  if (solution.reference.kind == reference::Kind::none) return;
  const ErrorEstimator estimator(model, solution.reference, true, features);
  estimator.bound_by_reference(solution.best,
                               combined_values(solution.best.network, estimator.points()),
                               solution.best.error);
}

}  // namespace

std::optional<Combination> combine(const problem::Problem& problem, const train::Basis& members,
                                   const Options& options, Judging judging) {
  // A member cannot be read on both sides of an interface, so its fluxes there are not known.
  if (!problem.balances.fluxes.empty()) return std::nullopt;
  std::optional<Network> network = fitted(model_for(problem, automatic_scales(problem), members));
  if (!network) return std::nullopt;
  const problem::Points unseen = test_points(network->model);
  train::Objective objective(network->model, unseen);
  Combination found;
  found.residual_error = residual_error(*network, objective, unseen);
  Solution& solution = found.solution;
  Attempt& best = solution.best;
  best = {std::move(*network), unseen.size(), std::sqrt(objective.loss()), found.residual_error};
  solution.attempts = 1;
  solution.reference.note = options.use_reference ? "it was not needed" : "none was asked for";
  if (!(best.error <= promising_factor * options.tolerance)) return found;

  // The points may miss what is narrow, and in one variable a reference costs next to nothing.
  const problem::Problem& unaided = best.network.model.problem;
  const problem::Features features = find_features(unaided);
  const bool is_trusted = problem.dimension() > 1 && features.cells.empty() &&
                          !is_chosen_by_guess(problem) && !may_be_broken(best.network.model) &&
                          !has_thin_layer(best.network, unseen) &&
                          missed_spike(best.network) <= options.tolerance;
  if (!is_trusted) best.error = std::max(best.error, 1.0);
  if (best.error > options.tolerance && options.use_reference &&
      (judging == Judging::if_promising || !is_trusted)) {
    judge(solution, features, options);
  }
  if (best.error <= options.tolerance && find_ill_posedness(unaided, as_solution(best.network)))
    best.error = 1;
  return found;
}

std::vector<double> relative_losses(const problem::Problem& problem, const train::Basis& members) {
  const train::Model model = model_for(problem, automatic_scales(problem), members);
  train::Objective objective(model, training_grid(model.problem));
  const double blank =
      objective.evaluate(network::Weights(model.shape.weight_count()).data(), nullptr)[0];
  std::vector<double> losses(members.size());
  for (std::size_t i = 0; i < losses.size(); ++i)
    losses[i] = objective.evaluate(train::only_member(model, i).data(), nullptr)[0] / blank;
  return losses;
}

train::Run measure_combination(const Network& combination, const reference::Reference& reference) {
  const train::Model& model = combination.model;
  train::Run run;
  run.reference = reference.kind;
  run.reference_error = reference.error;
  train::Objective seen(model, training_grid(model.problem)), unseen(model, test_points(model));
  seen.evaluate(combination.weights.data(), nullptr);
  unseen.evaluate(combination.weights.data(), nullptr);
  train::FinalErrors& errors = run.errors;
  errors.training_residual = std::sqrt(seen.e_de());
  errors.residual = std::sqrt(unseen.e_de());
  const std::vector<train::ResidualTerm> terms =
      train::error_terms(model, reference, assessment_points(model.problem, true));
  train::Residuals misses(model, terms, train::Lanes::one);
  misses.evaluate(combination.weights.data(), nullptr);
  errors.rms = train::PooledRms(misses, 0, terms.size())(0);
  for (int k = 0; k < std::ssize(terms); ++k) {
    const double size = variation(terms[k].targets, model.scales, k, reference.unknown_errors[k]);
    errors.relative_rms = std::fmax(errors.relative_rms, train::PooledRms(misses, k, 1)(0) / size);
    errors.max_error = std::fmax(errors.max_error, problem::finite_peak(misses.values(k)));
  }
  run.rms = {float(errors.rms)};
  run.e_de = {float(seen.e_de())};
  run.e_bc = {float(seen.e_bc())};
  return run;
}

std::shared_ptr<const train::BasisMember> tabulated(
    const problem::Problem& problem, const std::shared_ptr<const train::BasisMember>& member) {
  constexpr double any_error = 1;  // so that the fit goes through all its checks
  combine(problem, {member}, {.tolerance = any_error, .use_reference = false});
  return member->tabulated();
}

Network combination_of(const problem::Problem& problem,
                       std::shared_ptr<const train::BasisMember> member) {
  train::Model model = model_for(problem, automatic_scales(problem), {std::move(member)});
  network::Weights coefficients = train::only_member(model, 0);
  return {std::move(model), std::move(coefficients)};
}

}  // namespace reprise::solve
