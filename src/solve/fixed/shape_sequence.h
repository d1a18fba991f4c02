#pragma once

#include <memory>
#include <vector>

#include "solve/fixed/level_fitter.h"
#include "solve/fixed/shape_layout.h"
#include "solve/sequence.h"

namespace reprise::solve {

/// Ever richer networks on a shape. Each level has more sines or finer cells, and more singular
/// terms, where the last one left its residual.
class ShapeSequence final : public Sequence {
 public:
  ShapeSequence(Task& task, LevelFitter& fitter, std::shared_ptr<const Outline> outline,
                network::Activation activation, double cost);

  std::optional<Fit> fit_next() override;
  double next_work() const override;
  bool is_untried() const override { return false; }

 private:
  ShapeLayout first_layout() const;
  ShapeLayout grown(double growth) const;
  std::vector<double> squares_by_singularity() const;
  CellTree refined_tree(double growth, const std::vector<int>& richness) const;
  bool widen();

  Task& task_;
  LevelFitter& fitter_;
  std::shared_ptr<const Outline> outline_;
  bool has_tree_;
  double least_cost_;
  std::shared_ptr<const ShapeLayout> layout_;  // of the last level
  Diagnosis diagnosis_;
  double last_work_ = 1e7, last_steps_ = 1;
};

/// None for a box on which they are unlikely to help.
std::vector<ShapeSequence> make_shape_sequences(Task& task, LevelFitter& fitter);

}  // namespace reprise::solve
