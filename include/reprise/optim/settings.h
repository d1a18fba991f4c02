#pragma once

#include <span>
#include <vector>

namespace reprise::optim {

enum class Algorithm { rprop_plus, irprop_minus, irprop_plus, adam, lbfgs, lm, ssbroyden, cmaes };

/// An optimiser and its constants. The names are those of the study keys under `optimizer`.
struct Settings {
  Algorithm algorithm = Algorithm::rprop_plus;

  // RPROP
  double initial_step = 0.1;
  double grow = 1.2;
  double shrink = 0.5;
  double min_step = 1e-6;
  double max_step = 50;

  // Adam
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double decay = 1;  // the last rate over the first

  // L-BFGS: the pairs of steps and gradient changes remembered
  int history = 50;

  // Levenberg-Marquardt: the first damping, relative to the largest diagonal entry of J'J
  double damping = 1e-3;

  // CMA-ES
  double sigma = 0.1;
  int population = 0;  // 0 to follow the number of weights

  /// Over which the rate decays, and after which the next stage begins.
  int epochs = 0;

  /// If there are any, they run in turn, and nothing else here counts. They have no stages.
  std::vector<Settings> stages{};
};

/// The stages, or else the settings themselves as the only one.
inline std::span<const Settings> stages_of(const Settings& settings) {
  return settings.stages.empty() ? std::span(&settings, 1) : std::span(settings.stages);
}

}  // namespace reprise::optim
