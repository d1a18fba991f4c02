#include "solve/ladder.h"

#include <algorithm>
#include <cmath>

namespace reprise::solve {
namespace {

/// Of the output layer: the least-squares matrices then take about 2 GB.
constexpr double most_weights = 6000;

double planned_growth(const Ladder& ladder) {
  if (ladder.rungs == 0) return 1;
  if (ladder.layout.has_waves()) return ladder.last_work < 1e8 ? 1.9 : 1.6;
  return ladder.last_work < 4e8 ? 1.25 : 1.45;  // the meshes need many rounds
}

}  // namespace

bool Ladder::widen(const Budget& budget) {
  if (rungs == 0) return true;
  const int weights = layout.units() * (copies ? 1 : model->shape.outputs);
  const double growth = std::min(
      {planned_growth(*this), most_weights / weights, std::cbrt(budget.affordable() / last_work)});
  if (!(growth > 1.15)) return false;
  layout = layout.grown(growth, diagnosis.shares);
  if (layout.has_waves() || copies) return true;
  for (int axis = 0; axis < layout.dimension; ++axis) {
    layout.meshes[axis] = layout.meshes[axis].refined(diagnosis.needs[axis]);
  }
  return true;
}

std::vector<Ladder> make_ladders(const train::Model& penalty, const train::Model* trial) {
  const int dimension = penalty.problem.dimension();
  const Layout waves(network::Activation::sin, dimension),
      steps(network::Activation::tanh, dimension);
  // In space, steps are too few to resolve what waves cannot.
  if (trial == nullptr) return {{&penalty, waves, 1}, {&penalty, steps, dimension > 2 ? 50 : 1.5}};
  if (dimension == 1) return {{trial, waves, 1}, {&penalty, steps, 1.5}};
  if (dimension == 2) return {{trial, waves, 1}, {&penalty, steps, 3}, {&penalty, waves, 10}};
  return {{trial, waves, 1}, {&penalty, steps, 50}, {&penalty, waves, 50}};
}

Ladder* most_promising(std::span<Ladder> ladders) {
  const double least = std::ranges::min_element(ladders, {}, &Ladder::error)->error;
  const auto price = [&](const Ladder& ladder) {
    if (ladder.retired) return HUGE_VAL;
    const double most_behind = ladder.rungs == 0 && ladder.copies ? 1 : 50;
    const double behind = ladder.error > least ? std::min(most_behind, ladder.error / least) : 1;
    const double work = ladder.work + ladder.last_work * std::pow(planned_growth(ladder), 3);
    return work * ladder.handicap * behind / (ladder.gain > 4 ? 10 : 1);
  };
  Ladder& ladder = *std::ranges::min_element(ladders, {}, price);
  return ladder.retired ? nullptr : &ladder;
}

}  // namespace reprise::solve
