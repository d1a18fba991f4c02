#pragma once

#include <optional>
#include <span>
#include <vector>

#include "solve/fixed/collocation.h"

namespace reprise::solve {

/// A solution of an initial-value problem in one variable, pieced together from a small network for
/// each window of time.
struct OdeMarch {
  /// Empty if the windows did not reach the ends of the domain.
  Approximation solution;

  /// The windows' ends as rising fractions of the axis.
  std::vector<double> breaks;

  /// Where the windows shrank to nothing, as they do when the solution blows up.
  std::optional<double> stuck_at;
};

/// The relative residual of each window, as far as rounding allows, and a factor on either limit.
struct Accuracy {
  double residual = 0, slack = 1;
};

/// Whether an evolution problem has one variable, and a condition for each order of each unknown.
/// With fewer, as in a disc, what picks the solution lies elsewhere, and windows would not feel it.
bool is_ordinary_start(const problem::Problem& problem);

/// Solves window after window, each from the end of the one before. Over a long time one loss has
/// many minima, and barely feels errors that grow later; over a short one it has neither fault.
/// Each window's relative residual is under `accuracy`, and none passes one of the rising `stops`.
OdeMarch march_ode(const train::Model& model, double start, Accuracy accuracy,
                   std::span<const double> stops, Budget& budget);

}  // namespace reprise::solve
