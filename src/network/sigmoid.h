#pragma once

#include <vector>

#include "reprise/network/shape.h"

namespace reprise::network {

/// An activation in terms of the sigmoid s: gain * (s(gain * z) - offset).
struct Stretch {
  double gain, offset;
};

constexpr Stretch stretch_of(Activation activation) {
  return activation == Activation::tanh ? Stretch{2, 0.5} : Stretch{1, 0};
}

/// The coefficients, highest power first, of the polynomial Q for which the derivative of s of
/// that order is s' Q(1/2 - s). In powers of s itself they would be far larger, and cancel.
inline std::vector<double> sigmoid_polynomial(int order) {
  // With m = 1/2 - s: s'' = 2 m s', and m' = m^2 - 1/4.
  std::vector<double> rising{1};
  for (int k = 1; k < order; ++k) {
    std::vector<double> next(rising.size() + 1);
    for (std::size_t power = 0; power < rising.size(); ++power) {
      next[power + 1] += (2.0 + power) * rising[power];
      if (power > 0) next[power - 1] -= 0.25 * power * rising[power];
    }
    rising = std::move(next);
  }
  return {rising.rbegin(), rising.rend()};
}

}  // namespace reprise::network
