#pragma once

#include <vector>

#include "reference/piecewise.h"

namespace reprise::reference {

/// The square of any larger size is a normal number.
inline constexpr double least_size = 1e-150;

/// Sizes to take errors relative to: each that is given, unless it is so far below the largest
/// that it may be rounding noise. Never 0.
std::vector<double> floored(std::vector<double> sizes);

/// The RMS of each unknown, floored.
std::vector<double> scales(const Solution& solution);

/// A solution with the estimated RMS error of each unknown.
struct Estimate {
  Solution solution;
  std::vector<double> errors;

  /// Of the worst unknown.
  double relative_error() const;
};

/// Takes the RMS difference from a coarser solution, on a grid, for the error.
Estimate compare(Solution fine, const Solution& coarse, const Axes& grid);

}  // namespace reprise::reference
