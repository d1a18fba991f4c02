#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "reprise/optim/optimizer.h"

namespace reprise::optim {

/// A change to subtract from the masked weights.
struct GaussNewtonStep {
  Mask mask;
  std::vector<double> change;
  double predicted_loss = 0;  // by the linear model; only a regularised step knows it
  bool by_normal_equations = true;

  std::vector<double> from(std::span<const double> weights, double length = 1) const;
};

/// To form the normal equations of a Jacobian, along its shorter side, and to solve them.
double normal_operations(double rows, double columns);
double solve_operations(double rows, double columns);

/// The most numbers that a Linearization holds during a damped step.
double linearization_doubles(double rows, double columns);

/// The model r - J change of a loss's residuals, in some of its weights, as normal equations.
class Linearization {
 public:
  Linearization(Loss& loss, std::span<const double> weights, Mask mask);

  double rows() const { return static_cast<double>(residuals_.size()); }
  double columns() const { return static_cast<double>(mask_.count()); }

  /// Of a damped step, if the Jacobian took so many.
  double step_operations(double jacobian) const {
    return jacobian + normal_operations(rows(), columns()) + solve_operations(rows(), columns());
  }

  /// J'r, which is half the gradient.
  const std::vector<double>& slope() const { return slope_; }

  /// The largest diagonal entry of the normal matrix.
  double damping_scale() const;

  /// Levenberg's step, which minimises |r - J change|^2 + damping |change|^2. Nothing if the
  /// damped normal matrix is not numerically positive definite.
  std::optional<GaussNewtonStep> damped_step(double damping) const;

 private:
  bool is_wide() const { return rows() < columns(); }

  Mask mask_;
  std::vector<double> residuals_, slope_;
  simd::Matrix transposed_;  // J', if it is wide: J'(J J' + damping)^-1 r is then the step for less
  simd::Matrix normal_;
};

/// A step for columns that are dependent to rounding. Tikhonov's term holds back the new weights
/// and not the change, or large ones would never shrink again. A rough step costs under half as
/// much, and is good to about six digits.
GaussNewtonStep regularised_step(Loss& loss, std::span<const double> weights, const Mask& mask,
                                 bool rough);

/// When Gauss-Newton shortens a step, and when it ends.
struct LineSearch {
  int most_steps;
  double divisor, shortest;  // of the lengths that are tried

  /// It ends after a step that leaves more than this part of the loss.
  double stalled = 1;

  /// It ends once the loss is within this factor of what a step predicts. With 0, never.
  double predicted = 0;
};

/// Gauss-Newton with backtracking. `loss` gives infinity for what is not finite, and `step` gives
/// nothing to break off. Returns whether it reached a minimum.
bool minimise(std::vector<double>& weights, const LineSearch& search,
              const std::function<double(std::span<const double>)>& loss,
              const std::function<std::optional<GaussNewtonStep>()>& step);

}  // namespace reprise::optim
