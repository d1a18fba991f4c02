#include "solve/width_sequence.h"

#include <algorithm>
#include <cmath>

namespace reprise::solve {
namespace {

/// Of the output layer: the least-squares matrices then record about 2 GB.
constexpr double most_weights = 6000;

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

/// A sequence's cost is multiplied by its error over the best one, up to `most_lag`. It is divided
/// by `fast_discount` while a level divides its residual by `fast_gain`.
constexpr double most_lag = 50, fast_gain = 4, fast_discount = 10;

double planned_growth(const WidthSequence& sequence) {
  if (sequence.levels == 0) return 1;
  const Growth& growth = sequence.layout.is_sine() ? sine_growth : tanh_growth;
  return sequence.last_work < growth.cheap_work ? growth.early : growth.late;
}

}  // namespace

bool WidthSequence::widen(const Budget& budget) {
  const int weights = layout.units() * (copies ? 1 : model->shape.outputs);
  if (levels == 0) {  // which is small, unless it has lines of units
    return layout.units() == layout.units_off_lines() ||
           (weights <= most_weights && fit_work(weights) < first_fit_slack * budget.affordable());
  }
  const double growth = std::min(
      {planned_growth(*this), most_weights / weights, std::cbrt(budget.affordable() / last_work)});
  if (!(growth > least_growth)) return false;
  layout = layout.grown(growth, diagnosis.anisotropy);
  if (layout.is_sine() || copies) return true;
  for (int axis = 0; axis < layout.dimension; ++axis) {
    layout.meshes[axis] = layout.meshes[axis].refined(diagnosis.monitor[axis]);
  }
  return true;
}

std::vector<WidthSequence> make_sequences(const train::Model& penalty, const train::Model* trial,
                                          const Grading* grading) {
  const int dimension = penalty.problem.dimension();
  Layout sines(network::Activation::sin, dimension), tanhs(network::Activation::tanh, dimension);
  sines.grading = tanhs.grading = grading;
  // In space, tanh units are too few to resolve what sines cannot.
  if (trial == nullptr)
    return {{&penalty, sines, 1}, {&penalty, tanhs, dimension > 2 ? last_resort : close_rival}};
  if (dimension == 1) return {{trial, sines, 1}, {&penalty, tanhs, close_rival}};
  if (dimension == 2)
    return {{trial, sines, 1}, {&penalty, tanhs, plane_tanh}, {&penalty, sines, plane_sine}};
  return {{trial, sines, 1}, {&penalty, tanhs, last_resort}, {&penalty, sines, last_resort}};
}

WidthSequence* most_promising(std::span<WidthSequence> sequences) {
  const double least = std::ranges::min_element(sequences, {}, &WidthSequence::error)->error;
  const auto price = [&](const WidthSequence& sequence) {
    if (sequence.finished) return HUGE_VAL;
    const double most_behind = sequence.levels == 0 && sequence.copies ? 1 : most_lag;
    const double behind =
        sequence.error > least ? std::min(most_behind, sequence.error / least) : 1;
    const double work = sequence.work + sequence.last_work * std::pow(planned_growth(sequence), 3);
    return work * sequence.cost_factor * behind / (sequence.gain > fast_gain ? fast_discount : 1);
  };
  WidthSequence& sequence = *std::ranges::min_element(sequences, {}, price);
  return sequence.finished ? nullptr : &sequence;
}

}  // namespace reprise::solve
