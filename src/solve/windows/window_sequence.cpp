#include "solve/windows/window_sequence.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/problem/variation.h"
#include "reprise/train/windows.h"
#include "solve/windows/radau.h"

namespace reprise::solve {
namespace {

/// Of a matrix of the rows by the output weights, of which a march holds about eight: 2 GB.
constexpr double most_march_entries = 3e7;

// The rest are empirical.

/// The work that other sequences do first, so that an easy problem gets one plain network.
constexpr double window_handicap = 1e9;

/// The factor on the units from march to march: of a line, and of a plane or more.
constexpr double harmonic_growth = 1.5, mesh_growth = 1.35, plane_growth = 1.7;
constexpr double least_march_growth = 1.2;

/// A march's work rises with this power of its units. It may take `work_slack` times what that
/// foretells, or else `least_allowed_work`.
constexpr double work_power = 2.7, work_slack = 20, least_allowed_work = 2e10;

/// A march that is cut short gives nothing, so it is planned for only this part of the time left.
constexpr double time_share = 0.8;

/// So many marches in a row may fail to reach the end, besides those that fail at the start for
/// less than that work.
constexpr int most_failed_marches = 3;
constexpr double cheap_start = 2e9;

/// The error of the first marches, and of cheap ones, says nothing of what finer ones will reach.
constexpr double untried_work = 2e10;
constexpr int untried_marches = 3;

/// The windows' accuracy: at first, at best, over the last gap, and over the tolerance. In any case
/// it is cut from march to march, so that the gap shows the windows' error too.
constexpr double first_accuracy = 3e-3, finest_accuracy = 1e-11;
constexpr double accuracy_per_gap = 3e-3, accuracy_per_tolerance = 0.2, accuracy_cut = 2.5;

/// Its cut after a march that fails, perhaps since an error has grown.
constexpr double failed_accuracy_cut = 30;

/// The error is the sum of the gaps to come, if those go on falling as they have, but at most this
/// many times the last gap, and at least that gap.
constexpr double most_later_gaps = 3;

/// A residual that a march cuts by less than this may be what a problem without a solution leaves.
constexpr double least_march_gain = 1.2;

/// A march that gains less than this is worse than the one before, although it has more units.
constexpr double unstable_gain = 0.5;

}  // namespace

std::vector<SpaceLayout::Kind> window_kinds(const Evolution& evolution) {
  using enum SpaceLayout::Kind;
  const auto has_velocity = [](const std::vector<expr::Expr>& state) { return state.size() > 1; };
  if (evolution.boundary_form && std::ranges::any_of(evolution.initial, has_velocity))
    return {trial_sines};
  if (evolution.space.size() > 1) return {evolution.is_periodic ? harmonics : sines};
  if (evolution.is_periodic) return {harmonics, moving_tanh};
  return {moving_tanh};
}

WindowSequence::WindowSequence(Task& task, const Evolution& evolution,
                               const ErrorEstimator& estimator, SpaceLayout::Kind kind)
    : task_(task),
      evolution_(evolution),
      estimator_(estimator),
      layout_(kind, task, evolution),
      sizes_(task.penalty.scales.unknown),
      accuracy_(first_accuracy) {
  work = window_handicap;
}

void WindowSequence::go_first() {
  work = 0;
  cost_factor /= library_discount;
}

std::optional<SpaceLayout::Kind> WindowSequence::steadier_kind() const {
  using enum SpaceLayout::Kind;
  if (!finished && gain >= unstable_gain) return std::nullopt;
  if (layout_.kind() == moving_tanh) return fixed_tanh;
  if (layout_.kind() == sines && evolution_.boundary_form) return trial_sines;
  return std::nullopt;
}

double WindowSequence::planned_growth() const {
  if (evolution_.space.size() > 1) return plane_growth;
  return layout_.kind() == SpaceLayout::Kind::harmonics ? harmonic_growth : mesh_growth;
}

double WindowSequence::next_work() const {
  return last_work_ * std::pow(planned_growth(), work_power);
}

bool WindowSequence::is_untried() const { return work < untried_work || levels < untried_marches; }

/// As planned, or as far as the time allows. False if that is too little, or memory is short.
bool WindowSequence::refine() {
  if (marches_++ > 0) {
    const double growth = std::min(
        planned_growth(),
        std::pow(time_share * task_.budget.seconds_left() / last_seconds_, 1 / work_power));
    if (!(growth > least_march_growth)) return false;
    layout_.refine(growth, remainder_);
  }
  double entries = layout_.units() * std::pow(sizes_.size(), 2);
  for (const std::vector<double>& along : layout_.coordinates())
    entries *= static_cast<double>(along.size());
  return entries < most_march_entries;
}

WindowMarch WindowSequence::march() {
  const double work_before = task_.budget.work(), began = task_.budget.elapsed();
  WindowMarch marched = march_windows(task_, evolution_, layout_, sizes_, accuracy_,
                                      std::max(least_allowed_work, work_slack * next_work()));
  last_work_ = task_.budget.work() - work_before;
  last_seconds_ = task_.budget.elapsed() - began;
  remainder_ = marched.remainder;
  return marched;
}

Fit WindowSequence::judged(const WindowMarch& marched) {
  const Network& network = marched.network.value();
  const train::Windows& windows = *network.model.windows;
  const double residual = std::hypot(marched.residual, marched.misfit);
  Fit fit{{network, layout_.points({}).size() * stage_count * windows.count(), residual}, false};
  fit.samples = layout_.coordinates();
  std::vector<double>& times = fit.samples[evolution_.axis] = {windows.edges.front()};
  for (std::size_t i = 0; i < windows.count(); ++i) {
    for (const double node : Radau::rule().nodes)
      times.push_back(std::lerp(windows.edges[i], windows.edges[i + 1], node));
  }

  gain = levels == 0 ? 1 : residual_ / residual;
  residual_ = residual;
  // Two marches can have the very same windows, so their gap need not show the error of those.
  fit.least_error = task_.features.unresolved + marched.misfit + marched.window_error +
                    (gain < least_march_gain ? residual : least_error_for(residual));
  Values values = values_of(network, estimator_.points());
  if (values_) {
    const double gap = estimator_.distance(values, *values_);
    const double later = gap < gap_ && std::isfinite(gap_) ? gap / (gap_ - gap) : most_later_gaps;
    fit.least_error += (std::clamp(later, 1.0, most_later_gaps) - 1) * gap;
    gap_ = gap;
  }
  for (std::size_t k = 0; k < sizes_.size(); ++k) {
    sizes_[k] = std::max(task_.least_sizes[k],
                         problem::variation(values[k], task_.penalty.scales, static_cast<int>(k)));
  }
  const double wanted = std::max(accuracy_per_gap * gap_, accuracy_per_tolerance * task_.tolerance);
  accuracy_ = std::max(finest_accuracy, std::min(wanted, accuracy_ / accuracy_cut));
  fit.peer = std::exchange(values_, std::move(values));
  return fit;
}

std::optional<Fit> WindowSequence::fit_next() {
  for (int failed = 0; failed < most_failed_marches && refine();) {
    const WindowMarch marched = march();
    if (marched.network) return judged(marched);
    if (marched.has_begun || last_work_ > cheap_start) ++failed;
    if (marched.has_begun) accuracy_ = std::max(finest_accuracy, accuracy_ / failed_accuracy_cut);
  }
  return std::nullopt;
}

}  // namespace reprise::solve
