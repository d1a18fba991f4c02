#pragma once

#include <span>

#include "reprise/train/residuals.h"
#include "solve/budget.h"

namespace reprise::solve {

/// Some residuals that are linearised in the weights w of a mask, as the rows [J | b] of J w - b.
/// Where rows outnumber columns it holds only the triangle of their QR factorisation.
class LinearRows {
 public:
  LinearRows() = default;
  LinearRows(train::Residuals& residuals, std::span<const double> weights, optim::Block mask,
             Budget& budget);

  const simd::Matrix& matrix() const { return matrix_; }

  /// At values of the masked weights.
  double sum_of_squares(std::span<const double> masked) const;

  /// The trace of these rows' part of the influence matrix, which is the squared Frobenius norm of
  /// J R^-1. R is the triangle of a larger system that holds them.
  double influence(const simd::Matrix& triangle) const;

 private:
  simd::Matrix matrix_;
};

}  // namespace reprise::solve
