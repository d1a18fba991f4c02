#pragma once

#include <optional>
#include <vector>

#include "reprise/problem/restrictions.h"
#include "reprise/train/residuals.h"

namespace reprise::train {

/// Finds the part of a problem's formulas that makes a loss or its gradient not finite.
class FaultFinder {
 public:
  /// The model must outlive it.
  explicit FaultFinder(const Model& model) : model_(model) {}

  /// The problem::fault_code of what the weights break at a training point, or else -1.
  int operator()(const network::Weights& weights);

 private:
  const Model& model_;
  std::vector<problem::Restriction> restrictions_;
  std::optional<Residuals> margins_;  // compiled when first needed, which is seldom
};

}  // namespace reprise::train
