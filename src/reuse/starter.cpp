#include "reprise/reuse/starter.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "reuse/fitter.h"

namespace reprise::reuse {
namespace {

using network::Weights;

/// What `guarded` and `auto` may spend on Levenberg-Marquardt steps, in gradients.
constexpr double polish_budget = 50;

/// So many of the offers with the lowest loss are refitted before `auto` picks one.
constexpr std::size_t shortlist = 3;

/// Weights this close are kept even if the control is closer, as it often is in one variable.
constexpr double close_misfit = 1e-3;

/// With no ridge at all, nearly dependent units get huge weights that no training can then move.
constexpr Fitter::Thoroughness full_refit{.ridge = 1e-12, .most_steps = 10};

/// Enough before a polish, which does better from small weights.
constexpr Fitter::Thoroughness rough_refit{.ridge = 1e-5, .most_steps = 2};

/// On the optimiser's first steps from a fitted start, whose fit full ones would undo.
constexpr double fitted_step_scale = 0.02;

/// An offer outside the target's class is taken only if it leaves under this part of the loss that
/// a refit of random weights leaves.
constexpr double part_of_control = 0.5;

bool is_finite(SourceWeights weights) {
  return std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight); });
}

Weights without_output(Weights weights, const network::Shape& shape) {
  std::ranges::fill(shape.output_layer().matrix().of(weights), 0);
  return weights;
}

/// A step in a hidden weight moves the output in proportion to the output weights.
double gentle_step_scale(SourceWeights weights, const network::Shape& shape) {
  double largest = 1;
  for (const double weight : shape.output_layer().matrix().of(weights)) {
    largest = std::max(largest, std::abs(weight));
  }
  return fitted_step_scale / largest;
}

/// What a refit achieves on unseen points without any source.
double control_loss(Fitter& fitter, Weights fresh, Fitter::Thoroughness thoroughness) {
  fitter.refit(fresh, thoroughness);
  return fitter.unseen_loss(fresh);
}

}  // namespace

Starter::Starter(const train::Model& target) : target_(target) {}
Starter::~Starter() = default;

Fitter& Starter::fitter() {
  if (!fitter_) fitter_ = std::make_unique<Fitter>(target_);
  return *fitter_;
}

Start Starter::refit(SourceWeights offer) {
  Start refitted{.weights = {offer.begin(), offer.end()}, .source = 0};
  fitter().refit(refitted.weights, full_refit);
  return refitted;
}

Start Starter::guard(std::uint64_t seed, SourceWeights offer) {
  const Weights fresh = train::random_weights(target_, seed);
  if (!is_finite(offer)) return {.weights = fresh};
  Weights weights(offer.begin(), offer.end());
  fitter().redraw_steep_units(weights, fresh);
  fitter().refit(weights, rough_refit);
  fitter().polish(weights, polish_budget);
  const double loss = fitter().unseen_loss(weights);
  const bool fits =
      loss < close_misfit * fitter().unseen_loss(without_output(fresh, target_.shape)) ||
      loss < control_loss(fitter(), fresh, full_refit);
  return fits ? Start{.weights = weights, .source = 0} : Start{.weights = fresh};
}

Start Starter::choose(std::uint64_t seed, std::span<const SourceWeights> offers) {
  const Weights fresh = train::random_weights(target_, seed);
  Start chosen{.weights = fresh};
  const double blank = fitter().loss(without_output(fresh, target_.shape));
  std::vector<std::pair<double, int>> ranking;
  for (const SourceWeights offer : offers) {
    const double loss = is_finite(offer) ? fitter().loss(offer) : HUGE_VAL;
    if (loss < HUGE_VAL) ranking.emplace_back(loss, chosen.misfits.size());
    chosen.misfits.push_back(loss < HUGE_VAL && blank > 0 ? loss / blank : HUGE_VAL);
  }
  std::ranges::sort(ranking);
  ranking.resize(std::min(ranking.size(), shortlist));

  double lowest = HUGE_VAL;
  for (const auto& [loss, source] : ranking) {
    Weights weights(offers[source].begin(), offers[source].end());
    fitter().redraw_steep_units(weights, fresh);
    fitter().refit(weights, rough_refit);
    if (const double unseen = fitter().unseen_loss(weights); unseen < lowest) {
      lowest = unseen;
      chosen.weights = std::move(weights);
      chosen.source = source;
    }
  }
  if (chosen.source >= 0 &&
      (chosen.misfits[ranking[0].second] < fitting_misfit ||
       lowest < part_of_control * control_loss(fitter(), fresh, rough_refit))) {
    fitter().polish(chosen.weights, polish_budget);
    return chosen;
  }
  return {.weights = fresh, .misfits = std::move(chosen.misfits)};
}

Start Starter::start(Reuse way, std::uint64_t seed, std::span<const SourceWeights> offers) {
  if (way == Reuse::scratch) return {.weights = train::random_weights(target_, seed)};
  if (offers.empty()) {
    const Weights fresh = train::random_weights(target_, seed);
    Start control = start(way, seed, std::array<SourceWeights, 1>{fresh});
    control.source = -1;
    return control;
  }
  if (way == Reuse::copy || way == Reuse::evolve) {
    return {.weights = {offers[0].begin(), offers[0].end()}, .source = 0};
  }
  Start fitted = way == Reuse::refit     ? refit(offers[0])
                 : way == Reuse::guarded ? guard(seed, offers[0])
                                         : choose(seed, offers);
  fitted.setup_epochs = fitter().take_epochs();
  if (fitted.source >= 0) {
    fitted.step_scale = gentle_step_scale(fitted.weights, target_.shape);
  }
  return fitted;
}

}  // namespace reprise::reuse
