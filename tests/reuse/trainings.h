#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "reprise/reuse/starter.h"
#include "reprise/train/trainer.h"
#include "support/studies.h"

namespace reprise::reuse {

using network::Weights;
using problem::Method;

inline train::Model heat(const std::string& start, const std::string& exact = "",
                         const train::Recipe& recipe = {
                             .scale = false, .optimizer{}, .error_points{}}) {
  return make_model(
      support::problem_from(R"toml(
      unknowns = ["T"]
      domain = ["0 <= x <= 1", "0 <= t <= 1"]
      equations = ["0.1*T_xx = T_t"]
      conditions = ["T(0, t) = 0", "T(1, t) = 0", "T(x, 0) = )toml" +
                            start + "\"]\n" + (exact.empty() ? "" : "exact = '" + exact + "'")),
      recipe, Method::trial);
}

inline train::Model sine() { return heat("sin(pi*x)", "exp(-0.1*pi^2*t) * sin(pi*x)"); }

inline train::Model spring(const std::string& force, const train::Recipe& recipe = {}) {
  return make_model(support::problem_from(R"toml(
      unknowns = ["x"]
      domain = ["0 <= t <= 3"]
      conditions = ["x(0) = 1", "x_t(0) = 0"]
      equations = ["x_tt + x_t + )toml" + force +
                                          " = 0\"]"),
                    recipe, Method::penalty);
}

inline std::vector<train::Run> train_from(const train::Model& model, std::span<const Start> starts,
                                          int epochs = 2000) {
  const reference::Reference solution = model.problem.exact.empty() && model.problem.dimension() > 1
                                            ? reference::Reference{}
                                            : reference::find_reference(model.problem);
  train::Trainer trainer(model, solution);
  std::vector<train::Run> runs;
  while (runs.size() < starts.size()) {
    std::vector<train::RunState> states;
    for (std::size_t i = runs.size(); i < starts.size() && states.size() < trainer.lanes(); ++i)
      states.push_back({{starts[i].weights, starts[i].step_scale}});
    std::ranges::move(trainer.resume(states, {epochs, {0}}), std::back_inserter(runs));
  }
  return runs;
}

inline std::vector<train::Run> scratch(const train::Model& model, int seeds, int epochs = 2000) {
  std::vector<Start> starts(seeds);
  for (int seed = 0; seed < seeds; ++seed)
    starts[seed] = Starter(model).start(Reuse::scratch, seed, {});
  return train_from(model, starts, epochs);
}

inline double mean_rms(std::span<const train::Run> runs) {
  double sum = 0;
  for (const train::Run& run : runs) sum += run.errors.rms;
  return sum / static_cast<double>(runs.size());
}

inline Weights diverged(const train::Model& model) {
  Weights weights(model.shape.weight_count(), NAN);
  return weights;
}

}  // namespace reprise::reuse
