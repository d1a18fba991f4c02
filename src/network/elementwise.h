#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "network/jet.h"

namespace reprise::network {

// Every count here is a multiple of 32.

/// An activation function f with its derivatives up to some order.
class Derivatives {
 public:
  Derivatives(Activation activation, int highest);

  /// Writes f^(k)(z) to levels[k]. NaN stays NaN, and no finite z is out of range.
  void evaluate(std::size_t count, const double* z, std::span<double* const> levels) const;

 private:
  Activation activation_;
  std::vector<std::vector<double>> polynomials_;  // of the sigmoid's derivatives, stretched
};

/// Computes the sums in order, on `count` numbers of each array.
void evaluate(std::span<const Sum> sums, std::size_t count, double* const* arrays);

}  // namespace reprise::network
