#pragma once

#include <array>
#include <climits>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "reprise/base/fingerprint.h"
#include "reprise/optim/optimizer.h"
#include "reprise/optim/settings.h"

namespace reprise::optim {

/// The size of a loss, and its floating-point operations by a count that no machine changes.
struct LossCost {
  double rows = 0, weights = 0;
  double values = 0;    // of the residuals
  double gradient = 0;  // of the residuals, then the gradient
  double jacobian = 0;  // of the residuals, then the Jacobian by all weights
};

/// Numbers that an optimiser holds for each run.
struct MemoryUse {
  double state = 0;    // from step to step
  double scratch = 0;  // within a step
};

/// What the rest of the program must know of an optimiser. Variants share one.
struct Traits {
  std::unique_ptr<Optimizer> (*make)(const Settings&, Loss&, std::span<double> weights);

  /// Adds the constants that it reads to a run's identity.
  void (*identify)(const Settings&, Fingerprint&);

  double (*step_operations)(const Settings&, const LossCost&);
  MemoryUse (*memory)(const Settings&, double rows, double weights, int steps);

  /// Whether it treats each weight alike whatever the others do, and so can take lanes.
  bool elementwise = false;

  /// Whether it keeps a matrix with a row and a column for each weight.
  bool dense = false;

  /// Whether it calls Loss::evaluate_population.
  bool has_population = false;
};

template <typename Kind>
std::unique_ptr<Optimizer> make_as(const Settings& settings, Loss& loss,
                                   std::span<double> weights) {
  return std::make_unique<Kind>(settings, loss, weights);
}

extern const Traits rprop_traits, adam_traits, lbfgs_traits, marquardt_traits, broyden_traits,
    cmaes_traits;

struct AlgorithmEntry {
  std::string_view name;
  const Traits* traits;

  /// A dense one's limit, at which a step takes up to seconds and a run up to gigabytes.
  int most_weights = INT_MAX;
  std::string_view title{};  // in messages about that
};

/// In the order of `Algorithm`.
inline constexpr std::array algorithms{
    AlgorithmEntry{"rprop+", &rprop_traits},
    AlgorithmEntry{"irprop-", &rprop_traits},
    AlgorithmEntry{"irprop+", &rprop_traits},
    AlgorithmEntry{"adam", &adam_traits},
    AlgorithmEntry{"lbfgs", &lbfgs_traits},
    AlgorithmEntry{"lm", &marquardt_traits, 10'000, "Levenberg-Marquardt"},
    AlgorithmEntry{"ssbroyden", &broyden_traits, 20'000, "self-scaled Broyden"},
    AlgorithmEntry{"cmaes", &cmaes_traits, 2'000, "CMA-ES"},
};

constexpr const AlgorithmEntry& entry_of(Algorithm algorithm) {
  return algorithms.at(static_cast<std::size_t>(algorithm));
}

/// Of stages, those of them all as one optimiser, whose step is their mean step.
Traits traits_of(const Settings& settings);

/// Adds the algorithm, and all that it reads, to a run's identity.
void identify(const Settings& settings, Fingerprint& digest);

inline std::unique_ptr<Optimizer> make_optimizer(const Settings& settings, Loss& loss,
                                                 std::span<double> weights) {
  return traits_of(settings).make(settings, loss, weights);
}

}  // namespace reprise::optim
