#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "reprise/optim/settings.h"
#include "reprise/simd/buffer.h"

namespace reprise::optim {

/// A sum of squares, for lanes() independent sets of weights: the lane is every array's last index.
class Loss {
 public:
  virtual ~Loss() = default;
  virtual std::size_t lanes() const = 0;

  /// The loss in each lane, and its gradient unless that is null.
  virtual std::span<const double> evaluate(const double* weights, double* gradient) = 0;

  /// With one lane: the terms whose squares add up to the loss, and their Jacobian.
  virtual void linearize(const double* weights, std::vector<double>& residuals,
                         simd::Matrix& jacobian) = 0;
};

/// Minimises a loss by changing the weights it was given; both must outlive it. On construction
/// and after each step that succeeds, the loss was last evaluated at the current weights.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// Makes one update. If it finds no lower loss, it leaves the weights alone and returns false.
  virtual bool step() = 0;
};

/// Whether the algorithm treats each weight alike whatever the others do, and so can take lanes.
constexpr bool is_elementwise(Algorithm algorithm) {
  return algorithm != Algorithm::lbfgs && algorithm != Algorithm::lm;
}

/// A lane's step scale, 1 where none is given, multiplies RPROP's first steps: full ones would
/// shake a close fit apart. The other algorithms ignore it.
std::unique_ptr<Optimizer> make_optimizer(const Settings& settings, Loss& loss,
                                          std::span<double> weights,
                                          std::span<const double> step_scales = {});

}  // namespace reprise::optim
