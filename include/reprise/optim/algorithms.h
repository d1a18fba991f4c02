#pragma once

#include <array>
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
};

template <typename Kind>
std::unique_ptr<Optimizer> make_as(const Settings& settings, Loss& loss,
                                   std::span<double> weights) {
  return std::make_unique<Kind>(settings, loss, weights);
}

extern const Traits rprop_traits, adam_traits, lbfgs_traits, marquardt_traits;

struct AlgorithmEntry {
  std::string_view name;
  const Traits* traits;
};

/// In the order of `Algorithm`.
inline constexpr std::array algorithms{
    AlgorithmEntry{"rprop+", &rprop_traits},  AlgorithmEntry{"irprop-", &rprop_traits},
    AlgorithmEntry{"irprop+", &rprop_traits}, AlgorithmEntry{"adam", &adam_traits},
    AlgorithmEntry{"lbfgs", &lbfgs_traits},   AlgorithmEntry{"lm", &marquardt_traits},
};

inline const Traits& traits_of(const Settings& settings) {
  return *algorithms.at(static_cast<std::size_t>(settings.algorithm)).traits;
}

inline std::unique_ptr<Optimizer> make_optimizer(const Settings& settings, Loss& loss,
                                                 std::span<double> weights) {
  return traits_of(settings).make(settings, loss, weights);
}

}  // namespace reprise::optim
