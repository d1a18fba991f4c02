#include "solve/fixed/width_sequence.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace reprise::solve {
namespace {

/// A first fit may take this many times what is thought affordable, since no speed is known yet.
constexpr double first_fit_slack = 4;

/// The error that a residual in a narrow feature may cause, if the units cannot follow the feature.
/// It is a load's largest effect on a cantilever, in the units of the relative residual.
constexpr double error_per_narrow_residual = 100;

// The rest are empirical.

/// The factor on the units from level to level, while a level costs under `cheap_work` and later.
/// Tanh units grow slowly, since their meshes need many rounds.
struct Growth {
  double cheap_work, early, late;
};
constexpr Growth sine_growth{1e8, 1.9, 1.6}, tanh_growth{4e8, 1.25, 1.45};
constexpr double least_growth = 1.15;

/// Cost factors: of a close rival to the first sequence, of tanh and of sin units under `penalty`
/// beside a trial solution in the plane, and of a sequence that seldom wins.
constexpr double close_rival = 1.5, plane_tanh = 3, plane_sine = 10, last_resort = 50;

/// Once sines have the outline of a smooth solution, each level gains more than the last. So below
/// this residual, each level in a row that gains less than the second multiplies their cost.
constexpr double resolved_residual = 0.05, least_sine_gain = 2.2, slow_sine_cost = 3;

/// The tanh units of the first copy of a march.
constexpr double units_per_window = 10, fewest_copy_units = 40, most_copy_units = 1000;

/// Sines that cannot follow a feature go on while a level gains this much outside it.
constexpr double least_blind_gain = 0.9;

/// The operations of a QR factorisation with three rows for each of so many columns.
double fit_work(double columns) { return 6 * std::pow(columns, 3); }

}  // namespace

WidthSequence::WidthSequence(Task& task, LevelFitter& fitter, const train::Model& model,
                             network::Activation activation, double cost, bool has_judge)
    : task_(task),
      fitter_(fitter),
      model_(model),
      layout_(activation, task.problem.dimension()),
      has_judge_(has_judge) {
  cost_factor = cost;
  if (task.grading.is_needed()) layout_.grading = &task.grading;
}

void WidthSequence::copy(const Marched& marched) {
  marched_ = &marched;
  if (layout_.is_sine()) return;
  layout_.meshes[0] = Mesh::through(marched.breaks);
  layout_.resolution[0] = std::clamp(units_per_window * static_cast<double>(marched.breaks.size()),
                                     fewest_copy_units, most_copy_units);
  last_work_ = fit_work(layout_.units()) + 1e7;
}

bool WidthSequence::resume_at(const Layout& layout, problem::Method method) {
  const double first_work = fit_work(layout.units() * model_.shape.outputs);
  if (model_.method != method || layout_.activation != layout.activation ||
      first_work > first_fit_slack * task_.budget.affordable()) {
    return false;
  }
  const Grading* grading = layout_.grading;
  layout_ = layout;
  layout_.grading = grading;
  last_work_ = first_work;
  cost_factor /= library_discount;
  return true;
}

double WidthSequence::planned_growth() const {
  if (levels == 0) return 1;
  const Growth& growth = layout_.is_sine() ? sine_growth : tanh_growth;
  return last_work_ < growth.cheap_work ? growth.early : growth.late;
}

double WidthSequence::next_work() const { return last_work_ * std::pow(planned_growth(), 3); }

/// Widens the layout as planned, or as far as time and memory allow. False if that is too little.
bool WidthSequence::widen() {
  const double affordable = task_.budget.affordable();
  // Each unknown of a copy is fitted alone.
  const int weights = layout_.units() * (marched_ != nullptr ? 1 : model_.shape.outputs);
  if (levels == 0) {  // which is small, unless it has lines of units
    return layout_.units() == layout_.units_off_lines() ||
           (weights <= most_weights && fit_work(weights) < first_fit_slack * affordable);
  }
  const double growth =
      std::min({planned_growth(), most_weights / weights, std::cbrt(affordable / last_work_)});
  if (!(growth > least_growth)) return false;
  layout_ = layout_.grown(growth, diagnosis_.anisotropy);
  if (layout_.is_sine() || marched_ != nullptr) return true;
  for (int axis = 0; axis < layout_.dimension; ++axis)
    layout_.meshes[axis] = layout_.meshes[axis].refined(diagnosis_.monitor[axis]);
  return true;
}

std::optional<Fit> WidthSequence::fit_next() {
  if (!widen()) return std::nullopt;
  Level level = marched_ != nullptr ? copied_level(task_, model_, layout_, marched_->solution)
                                    : fitter_.solve(model_, layout_, last_work_ < cheap_level);
  const double residual = level.attempt.residual;
  gain = levels == 0 ? 1 : diagnosis_.residual / residual;
  if (levels > 0 && layout_.is_sine() && layout_.dimension > 1 && marched_ == nullptr) {
    const bool is_slow = residual < resolved_residual && gain < least_sine_gain;
    cost_factor *= is_slow ? slow_sine_cost : std::pow(slow_sine_cost, -slow_levels_);
    slow_levels_ = is_slow ? slow_levels_ + 1 : 0;
  }
  diagnosis_ = level.diagnosis;
  last_work_ = std::max(level.work, 4 * std::pow(layout_.units(), 3)) + 1e6;

  Fit fit{std::move(level.attempt), level.converged, task_.features.unresolved};
  if (marched_ != nullptr) {
    fit.least_error += marched_->error;
    fit.peer = marched_->values;
    fit.samples = marched_->samples;
    return fit;
  }
  fit.samples = layout_.unit_coordinates(task_.problem.domain);
  const bool follows_features = layout_.dimension == 1 && layout_.line(0);
  fit.least_error +=
      (follows_features ? 1 : error_per_narrow_residual) * diagnosis_.narrow_residual;
  if (is_blind()) {
    fit.least_error = std::max(fit.least_error, 1.0);
    // Only the reference can tell that what sines miss does not matter, and more of them help only
    // while the residual lies elsewhere.
    finished = !has_judge_ || gain * (1 - diagnosis_.narrow_residual / residual) < least_blind_gain;
  }
  return fit;
}

std::vector<WidthSequence> make_width_sequences(Task& task, LevelFitter& fitter, bool has_judge) {
  std::vector<WidthSequence> sequences;
  if (!task.suits_boxes) return sequences;
  const auto add = [&](const train::Model& model, network::Activation activation, double cost) {
    sequences.emplace_back(task, fitter, model, activation, cost, has_judge);
  };
  const int dimension = task.problem.dimension();
  add(task.trial ? *task.trial : task.penalty, network::Activation::sin, 1);
  // In space, tanh units are too few to resolve what sines cannot.
  add(task.penalty, network::Activation::tanh,
      dimension > 2                  ? last_resort
      : dimension == 2 && task.trial ? plane_tanh
                                     : close_rival);
  if (task.trial && dimension > 1)
    add(task.penalty, network::Activation::sin, dimension == 2 ? plane_sine : last_resort);
  return sequences;
}

}  // namespace reprise::solve
