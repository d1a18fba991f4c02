#pragma once

#include <optional>
#include <vector>

#include "solve/fixed/level_fitter.h"
#include "solve/inverse/constrained_fit.h"

namespace reprise::solve {

/// Fits the output layers and the constants of a problem that has `fit` or `data`.
///
/// The fit starts from the data, with the equations held loosely, which lets constants come from
/// afar (Ramsay et al., 2007). The equations are then tightened until the network cannot meet them
/// any better, so that in the end they are constraints and their weight no longer matters.
class InverseFitter final : public LevelFitter {
 public:
  explicit InverseFitter(Task& task);

  Level solve(const train::Model& model, const Layout& layout, bool is_cheap) override;

 private:
  struct Outcome {
    Level level;
    Weighting weighting;

    double misfit() const { return level.attempt.inference.value().relative_misfit; }
  };
  class Continuation;

  /// From the weights of some constants, or else from the best so far.
  Outcome fit(const train::Model& model, const Layout& layout, bool is_cheap,
              const std::optional<std::vector<double>>& constants);
  void try_other_guesses(const train::Model& model, const Layout& layout, Outcome& outcome);

  Task& task_;
  std::vector<int> open_;
  bool has_field_;
  std::vector<double> least_sizes_;
  std::optional<Outcome> best_;
  bool has_stalled_ = false, has_restarted_ = false;
};

}  // namespace reprise::solve
