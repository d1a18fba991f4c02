#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "reprise/network/kernel.h"
#include "reprise/train/model.h"

namespace reprise::train {

/// A formula in the unknowns, to be evaluated at some points.
struct ResidualTerm {
  expr::Expr formula;
  problem::Points points;

  /// The loss holds the sum of squares times this. With 0, the term is only measured.
  double weight = 0;

  /// Empty, or a number for each point to subtract from the formula.
  std::vector<double> targets{};

  /// Whether to leave out the points where a coefficient or target is not finite, as 1/r at 0.
  bool skips_singular = false;
};

/// How many sets of weights are evaluated at once.
enum class Lanes {
  one,
  all,  // one in each lane of the vector, if the network is shallow; there is no Jacobian then
};

/// Floating-point operations, by a count that is the same on any machine.
struct Operations {
  double values = 0;    // of the residuals
  double gradient = 0;  // of the residuals, then the gradient
  double jacobian = 0;  // of the residuals, then the Jacobian by all weights
};

/// Some terms on a model, compiled into three stages: the network's derivatives at a few point
/// sets, a sparse map from those to a residual for each term and point, and backpropagation.
/// Every array has the lane as its last index.
class Residuals {
 public:
  /// Demands with a weight come first.
  Residuals(const Model& model, std::vector<ResidualTerm> terms, Lanes lanes);
  Residuals(Residuals&&) noexcept;
  ~Residuals();

  std::size_t lanes() const;

  /// Evaluates every term, and the gradient of the loss unless that is null.
  void evaluate(const double* weights, double* gradient = nullptr);

  // Of one term, as last evaluated.
  std::size_t count(std::size_t term) const;
  std::span<const double> values(std::size_t term) const;
  std::span<const double> sum_of_squares(std::size_t term) const;

  /// With one lane: evaluates the terms that have a weight, and gives each residual times the
  /// root of its weight, with a row of derivatives.
  void linearize(const double* weights, network::Layers layers, std::vector<double>& residuals,
                 simd::Matrix& jacobian);

  Operations operations() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reprise::train
