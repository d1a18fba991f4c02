#pragma once

#include <optional>

#include "solve/windows/space_layout.h"

namespace reprise::solve {

/// One pass over the whole of time with one hidden layer.
struct WindowMarch {
  /// With windows. Nothing if they did not reach the end.
  std::optional<Network> network;

  /// False if the units could not even take the initial state.
  bool has_begun = false;

  /// Relative, as in a Diagnosis, and at the stages: so what the units lack, and not the windows.
  double residual = 0;

  /// Of the initial state, relative to the unknowns' sizes.
  double misfit = 0;

  /// The largest that one window made, relative to the same.
  double window_error = 0;

  /// The residual and the misfit in space, as far as the windows came.
  SpaceLayout::Remainder remainder;
};

/// Solves an evolution window after window, each as wide as `accuracy` allows. That is relative to
/// the unknowns' sizes. It gives up once it has done `most_work`, or when no time is left.
WindowMarch march_windows(Task& task, const Evolution& evolution, const SpaceLayout& layout,
                          std::span<const double> sizes, double accuracy, double most_work);

}  // namespace reprise::solve
