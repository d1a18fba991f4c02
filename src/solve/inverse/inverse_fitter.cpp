#include "solve/inverse/inverse_fitter.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "reprise/base/random.h"
#include "reprise/problem/inverse.h"
#include "solve/inverse/uncertainty.h"
#include "solve/inverse/weighting.h"

namespace reprise::solve {
namespace {

// These constants are empirical.

/// The weight on the equations starts at the first, and grows by the second up to the third.
constexpr double loosest = 0.01, tightening = 10, tightest = 1e6;

/// A tightening must divide the violation by this. It does by 100 until the network's limit.
constexpr double least_tightening_gain = 3;

/// The violation need not fall below this part of the tolerance.
constexpr double violation_goal = 1e-3;

/// Steps end at this part of the residuals during the continuation. Finally they end at a part of
/// the tolerance, or of the weighted violation.
constexpr double stage_share = 0.03, step_goal = 0.03, violation_share = 0.3;

/// Gauss-Newton steps for a stage, at a cheap level and at a costly one.
constexpr int cheap_stage_steps = 30, costly_stage_steps = 6;

/// How often the weights on the quantities and on the roughness are chosen anew.
constexpr int reweighting_rounds = 3;

/// Of an unknown's expected size. One that a constant can shrink would otherwise be weighed ever
/// more, until its rounding looked like information on that constant.
constexpr double least_fitted_size = 0.01;

/// The least factor by which the quantities' weights change: at first, and from level to level.
/// Networks can agree only if they are fitted with the very same weights.
constexpr double first_reweighting = 1.02, later_reweighting = 1.25;

/// The weight on the roughness until the data choose it.
constexpr double first_smoothing = 1e-3;

/// Roughness is the RMS of the derivatives of this order: of an unknown field, and of a solution.
constexpr int field_roughness_order = 3, solution_roughness_order = 2;

/// A solution that lacks conditions is smoothed less than predicts best, since smoothing it biases
/// the constants.
constexpr double undersmoothing = 0.1;

/// A level with over this many times the best one's misfit has lost its way.
constexpr double lost_misfit = 1.3;

/// Other guesses lie within a factor of `guess_spread`. They are tried if the misfit is suspect or
/// above `large_misfit`, while the time left is so many times their cost. They must cut the misfit
/// to a part.
constexpr int other_guesses = 12;
constexpr double guess_spread = 10, large_misfit = 0.1, guess_reserve = 10, better_misfit = 0.7;

std::vector<train::ResidualTerm> roughness_terms(const train::Model& model,
                                                 const std::vector<int>& unknowns, bool has_field,
                                                 const problem::Points& points) {
  const std::vector<int> fields = problem::unknown_fields(model.problem);
  std::vector<train::ResidualTerm> terms;
  for (const int unknown : unknowns) {
    const bool is_field = std::ranges::count(fields, unknown) > 0;
    // Each ordered choice of axes counts, so that a rotation changes nothing.
    std::map<expr::Orders, double> weights{{{}, std::pow(model.scales.unknown[unknown], -2)}};
    for (int order = is_field ? field_roughness_order : solution_roughness_order; order > 0;
         --order) {
      for (const auto& [orders, weight] : std::exchange(weights, {})) {
        for (int axis = 0; axis < model.problem.dimension(); ++axis) {
          expr::Orders raised = orders;
          ++raised[axis];
          weights[raised] +=
              weight * std::pow(model.problem.domain[axis].width() / std::numbers::pi, 2);
        }
      }
    }
    const double factor = has_field && !is_field ? undersmoothing * undersmoothing : 1;
    for (const auto& [orders, weight] : weights)
      terms.push_back({expr::Expr::field({unknown, orders}), points, factor * weight});
  }
  return terms;
}

bool is_suspect(const Inference& inference) {
  return inference.contradicts_sigma || inference.relative_misfit > large_misfit ||
         std::ranges::any_of(inference.misfits, &Misfit::is_systematic);
}

}  // namespace

/// The stages of one network's fit.
class InverseFitter::Continuation {
 public:
  Continuation(const InverseFitter& owner, Collocation& collocation, bool is_cheap)
      : owner_(owner),
        collocation_(collocation),
        model_(collocation.network().model),
        steps_(is_cheap ? cheap_stage_steps : costly_stage_steps),
        fit(model_, collocation.weights(),
            {model_.shape.output_layer().first,
             model_.shape.weight_count() - model_.shape.output_layer().first},
            roughness_terms(model_, owner.open_, owner.has_field_, collocation.interior()),
            owner.task_.budget) {
    if (!owner.open_.empty()) fit.weighting.roughness = first_smoothing;
    scale_constraints();
  }

  /// Until the weight on the equations is 1.
  void approach(bool from_guesses) {
    const problem::Problem& problem = model_.problem;
    if (from_guesses && (!problem.data.empty() || problem.guess.empty())) stage(loosest, true);
    for (double weight = loosest; weight < 2; weight *= tightening) {
      if (problem.data.empty()) weight = 1;
      collocation_.measure(owner_.least_sizes_);
      scale_constraints();
      stage(weight);
    }
    if (reweigh(true)) stage(1);
  }

  /// A new network's limit is not known yet, but is below the violation of a copy.
  void resume(const Weighting& earlier) {
    fit.weighting = earlier;
    least_reweighting_ = later_reweighting;
    stage(std::clamp(std::sqrt(fit.misfit() / fit.violation()), 1.0, earlier.constraints));
  }

  /// Beyond the network's limit, more weight would only draw the constants to where the solution is
  /// easier to represent. But data that contradict the equations give way only at some weight.
  void tighten(int patience) {
    network::Weights kept = collocation_.weights();
    double kept_weight = fit.weighting.constraints, violation = fit.violation();
    for (int failures = 0; failures < patience && fit.weighting.constraints < tightest &&
                           violation > violation_goal * owner_.task_.tolerance &&
                           !model_.problem.data.empty() &&
                           owner_.task_.budget.seconds_left() > 0;) {
      stage(tightening * fit.weighting.constraints);
      if (!(least_tightening_gain * fit.violation() < violation)) {
        ++failures;
        continue;
      }
      kept = collocation_.weights();
      kept_weight = fit.weighting.constraints;
      violation = fit.violation();
    }
    collocation_.weights() = std::move(kept);
    fit.weighting.constraints = kept_weight;
  }

  /// Returns whether the fit converged.
  bool settle() {
    for (int round = 0;; ++round) {
      const double goal = std::max(step_goal * owner_.task_.tolerance,
                                   violation_share * fit.weighting.constraints * fit.violation());
      const bool converged = fit.minimise(steps_, goal, 0);
      if (!converged || round == reweighting_rounds || !reweigh(false)) return converged;
    }
  }

 private:
  void scale_constraints() {
    fit.set_constraints(
        std::make_unique<train::Residuals>(model_, collocation_.terms(), train::Lanes::one));
  }

  /// The share is of the equations' term, since noise would hide their progress in the whole.
  void stage(double weight, bool holds_constants = false) {
    fit.weighting.constraints = weight;
    fit.minimise(steps_, 0, stage_share / std::max(1.0, std::sqrt(weight)), holds_constants);
  }

  bool reweigh(bool from_afar) {
    const bool is_balanced = !balance_quantities(fit, least_reweighting_);
    if (owner_.open_.empty()) return !is_balanced;
    const double factor = owner_.has_field_ ? 1 : undersmoothing;
    fit.weighting.roughness /= factor;
    const bool is_smoothed = !choose_smoothing(fit, from_afar);
    fit.weighting.roughness *= factor;
    return !is_balanced || !is_smoothed;
  }

  const InverseFitter& owner_;
  Collocation& collocation_;
  const train::Model& model_;
  int steps_;
  double least_reweighting_ = first_reweighting;

 public:
  ConstrainedFit fit;
};

InverseFitter::InverseFitter(Task& task)
    : task_(task),
      open_(open_unknowns(task.problem)),
      has_field_(!unknown_fields(task.problem).empty()) {
  for (const double size : task.penalty.scales.unknown)
    least_sizes_.push_back(least_fitted_size * size);
}

InverseFitter::Outcome InverseFitter::fit(const train::Model& model, const Layout& layout,
                                          bool is_cheap,
                                          const std::optional<std::vector<double>>& constants) {
  const double before = task_.budget.work();
  Collocation collocation(model, layout, task_.budget);
  const std::span<double> fitted =
      collocation.network().model.shape.fitted().of(collocation.weights());
  if (constants) {
    std::ranges::copy(*constants, fitted.begin());
    collocation.start_from_conditions();
  } else {
    const Network& earlier = best_.value().level.attempt.network;
    collocation.copy(approximation_of(earlier), false);
    std::ranges::copy(std::span(earlier.weights).last(fitted.size()),
                      collocation.weights().end() - std::ssize(fitted));
    collocation.measure(least_sizes_);
  }
  Continuation continuation(*this, collocation, is_cheap);
  if (constants || best_.value().level.attempt.residual > far_residual) {
    continuation.approach(constants.has_value());
  } else {
    continuation.resume(best_.value().weighting);
  }
  continuation.tighten(has_stalled_ ? 3 : 1);
  const bool converged = continuation.settle();
  collocation.measure(task_.least_sizes);
  const Diagnosis diagnosis = collocation.diagnose();
  Attempt attempt{collocation.network(), collocation.points(), diagnosis.residual};
  attempt.inference = infer(continuation.fit, diagnosis.residual);
  return {{std::move(attempt), diagnosis, converged, task_.budget.work() - before},
          continuation.fit.weighting};
}

void InverseFitter::try_other_guesses(const train::Model& model, const Layout& layout,
                                      Outcome& outcome) {
  has_restarted_ = true;
  Random random(0);
  const double began = task_.budget.work();
  double work = outcome.level.work;
  for (int trial = 0;
       trial < other_guesses &&
       guess_reserve * (task_.budget.work() - began + work) < task_.budget.affordable() &&
       is_suspect(outcome.level.attempt.inference.value());
       ++trial) {
    std::vector<double> weights;
    for (const problem::FittedConstant& constant : model.problem.fitted) {
      const double logarithm = std::log(guess_spread) * random.uniform(-1, 1);
      weights.push_back(constant.is_bounded() || constant.guess == 0
                            ? logarithm
                            : std::copysign(1.0, constant.guess) * std::expm1(logarithm));
    }
    Outcome other = fit(model, layout, true, weights);
    work = other.level.work;
    if (other.level.converged && other.level.attempt.residual < far_residual &&
        other.misfit() < better_misfit * outcome.misfit()) {
      outcome = std::move(other);
      best_.reset();
    }
  }
}

Level InverseFitter::solve(const train::Model& model, const Layout& layout, bool is_cheap) {
  // A network that cannot resolve the solution may have led the constants astray.
  const bool starts_afresh = !best_ || (is_cheap && best_->level.attempt.residual > far_residual);
  Outcome outcome =
      fit(model, layout, is_cheap,
          starts_afresh ? std::optional(std::vector<double>(model.shape.constants)) : std::nullopt);
  const double work = outcome.level.work;
  const Attempt& attempt = outcome.level.attempt;
  const bool has_settled = best_ && attempt.residual < far_residual &&
                           outcome.misfit() > better_misfit * best_->misfit();
  if (has_settled && !has_restarted_ && open_.empty() && model.shape.constants > 0 &&
      attempt.inference.value().relative_misfit > attempt.residual)
    try_other_guesses(model, layout, outcome);
  outcome.level.work = work;

  const double least = best_ ? best_->level.attempt.residual : HUGE_VAL;
  has_stalled_ = attempt.residual > least / 2 && attempt.residual < 2 * least;
  const bool is_lost =
      least < far_residual && outcome.misfit() > lost_misfit * best_->misfit() + least;
  const bool fits_better = best_ && attempt.residual < far_residual &&
                           lost_misfit * outcome.misfit() + attempt.residual < best_->misfit();
  if (!best_ || fits_better || (attempt.residual < least && !is_lost)) best_ = outcome;
  return std::move(outcome.level);
}

}  // namespace reprise::solve
