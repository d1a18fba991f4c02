#pragma once

#include <cstdint>
#include <memory>

#include "reprise/solve/solve.h"

namespace reprise::solve {

/// A model with three hidden layers of tanh units, sized for the problem. It is trained by Adam and
/// then by self-scaled Broyden, on points that follow the residual (Urban, Stefanou and Pons,
/// 2025). The method, the scales and the form are those of `like`.
train::Model deep_model(train::Model like);

/// Trains all the layers of one network, for as many rounds as the caller sees fit.
class DeepTraining {
 public:
  /// From random weights, with the model's own optimiser and sample, as those of `deep_model`.
  DeepTraining(const train::Model& model, std::int64_t seed);

  /// From weights that are already close, so without Adam. The network keeps its shape.
  explicit DeepTraining(const Network& start);

  DeepTraining(DeepTraining&&) noexcept;
  ~DeepTraining();

  /// Trains for so many epochs, or until `is_stopped` gives true. False once no more can help.
  bool advance(
      int epochs, const std::function<bool()>& is_stopped = [] { return false; });

  /// Gives each measured quantity a new weight, from the next draw of points on.
  void weigh_data(std::span<const double> weights);

  Network network() const;
  int epoch() const;

  /// Counted so far, as a study counts them.
  double operations() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reprise::solve
