#pragma once

#include <array>

#include "solve/windows/stage_rows.h"

namespace reprise::solve {

/// The Radau IIA rule of `stage_count` stages, on a window of width 1. Its matrices act from the
/// right, on rows that hold a value for each stage.
struct Radau {
  static const Radau& rule();

  std::array<double, stage_count> nodes, weights;

  /// From the changes since the window's start to the slopes, and back.
  simd::Matrix differentiate, integrate;

  /// To the Legendre series of the polynomial through the stages.
  simd::Matrix to_series;

  /// The geometric mean of the sizes of the eigenvalues of `differentiate`.
  double rate;
};

}  // namespace reprise::solve
