#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "reprise/train/objective.h"

namespace reprise::train {

/// Makes a run's losses, where its points follow its seed or change as it trains.
class Resampler {
 public:
  /// The terms to measure with each evaluation at some points.
  using Measured = std::function<std::vector<ResidualTerm>(const problem::Points&)>;

  static bool is_needed(const problem::Problem& problem) {
    return problem.sample && (problem.sample->follows_seed() || problem.sample->every > 0);
  }

  /// The model needs one, and must outlive this.
  explicit Resampler(const Model& model, Measured measured = {});

  /// Epochs between draws, or 0 if there is only one.
  int interval() const { return model_.problem.sample->every; }

  /// The interior points from an epoch on, for a run that has these weights then.
  problem::Points draw(std::int64_t seed, int epoch, std::span<const double> weights) const;

  std::unique_ptr<Objective> objective_at(const problem::Points& interior) const;

 private:
  std::vector<double> residual_sizes(const problem::Points& points,
                                     std::span<const double> weights) const;

  const Model& model_;
  Measured measured_;
};

/// What drawing adds to the mean epoch of a loss that costs so much.
double resampling_operations(const problem::Problem& problem, const optim::LossCost& cost);

}  // namespace reprise::train
