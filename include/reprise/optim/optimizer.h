#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "reprise/optim/mask.h"
#include "reprise/simd/buffer.h"

namespace reprise::optim {

/// A sum of squares, for lanes() independent sets of weights: the lane is every array's last index.
class Loss {
 public:
  virtual ~Loss() = default;
  virtual std::size_t lanes() const = 0;

  /// The loss in each lane, and its gradient unless that is null.
  virtual std::span<const double> evaluate(const double* weights, double* gradient) = 0;

  /// With one lane: the losses of several sets of weights, which lie end to end. What counts as
  /// last evaluated afterwards is not defined.
  virtual void evaluate_population(std::span<const double> members, std::span<double> losses) {
    for (std::size_t k = 0; k < losses.size(); ++k)
      losses[k] = evaluate(&members[k * (members.size() / losses.size())], nullptr)[0];
  }

  /// With one lane: the terms whose squares add up to the loss.
  virtual std::vector<double> linearize(const double* weights) = 0;

  /// Right after that, while the weights stay: adds to a matrix as many rows of their Jacobian as
  /// it has. A tall Jacobian then need never be held whole.
  virtual void add_jacobian(const Mask& columns, std::size_t first_row, simd::Matrix& rows) = 0;
};

/// Unless it has moved, a step leaves the weights alone.
enum class StepResult {
  moved,
  no_lower_loss,
  no_gradient,  // it is not finite, though the loss is
};

/// Minimises a loss by changing the weights it was given; both must outlive it. On construction
/// and after each step that moves, the loss was last evaluated at the current weights.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  virtual StepResult step() = 0;

  /// All that a lane's later steps depend on, besides its weights and the loss.
  virtual std::vector<double> save(std::size_t lane) const = 0;

  /// For an optimiser that has taken no step. All lanes must have been saved after as many. The
  /// loss may have changed since, as it does when its points are drawn anew.
  virtual void restore(std::size_t lane, std::span<const double> saved) = 0;

  /// Multiplies a lane's first steps, if their length does not follow the loss: full ones would
  /// shake a close fit apart.
  virtual void scale_first_steps(std::size_t /*lane*/, double /*factor*/) {}
};

}  // namespace reprise::optim
