#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "solve/budget.h"
#include "solve/windows/stage_rows.h"

namespace reprise::solve {

/// The two factors of a matrix's pseudo-inverse, from a QR factorisation with a small ridge.
struct PseudoInverse {
  explicit PseudoInverse(const simd::Matrix& matrix);

  simd::Matrix of_upper;    // the inverse of R
  simd::Matrix projection;  // Q'
};

/// Finds the output layer at the stages of a window, in the sense of least squares.
///
/// Let B_j be the rows' Jacobian by the layer's j-th derivative by time, and QR the sum of s^j B_j,
/// where s is the rate of the Radau rule for the window. The rows F are asked to meet Q'F = 0 at
/// each stage. For F = c' + Jc, that is an ordinary equation which decays if J is accretive,
/// whatever the units. One such factorisation serves all the stages, and many windows.
class StageSolver {
 public:
  /// The terms are scaled for outputs of the given sizes.
  StageSolver(StageRows& rows, std::vector<double> sizes, Budget& budget);

  /// Of a change to the stages, relative to the unknowns.
  using Norm = std::function<double(const simd::Matrix&)>;

  struct Outcome {
    Stages stages;
    bool converged = false;
    bool is_laboured = false;  // so that a wider window would hardly converge
  };

  /// `start` is the layer and its derivatives by time but the highest, at the start of the window.
  /// The width is negative if time runs backward. The rows' times must be set.
  Outcome solve(std::span<const std::vector<double>> start, double width, const Norm& norm,
                double accuracy);

 private:
  Outcome iterate(std::span<const std::vector<double>> start, double width, const Norm& norm,
                  double accuracy);
  void factor(std::span<const std::vector<double>> start, double width);
  simd::Matrix correction(const simd::Matrix& residuals, double width) const;
  double factor_operations() const;
  double iteration_operations() const;

  StageRows& rows_;
  std::vector<double> sizes_;
  Budget& budget_;

  double factored_width_ = 0;
  std::vector<double> factors_;  // on each term's rows
  std::optional<PseudoInverse> inverse_;
  std::vector<simd::Matrix> masses_;  // s^j Q' B_j / R, from j = 1 on

  // Of the windows since the factorisation: the fewest iterations, and all beyond those.
  int iterations_ = 0, fewest_iterations_ = 0, extra_iterations_ = 0;
};

}  // namespace reprise::solve
