#pragma once

#include <optional>
#include <span>
#include <string>

#include "reprise/solve/solve.h"

namespace reprise::solve {

/// The trained weights of a known problem.
struct LibraryEntry {
  std::string name;
  train::Recipe recipe;
  problem::Method method;
  network::Weights weights;
};

struct LibraryChoice {
  /// For the new problem; empty if nothing fits.
  std::optional<Network> head_start;

  /// Which entry was chosen and why, as a sentence.
  std::string account;
};

/// Tries each entry's weights on the problem's own equations, and never on its solution. A network
/// that `solve` made is preferred, since it also tells how wide and how steep a network must be.
LibraryChoice choose_from_library(const problem::Problem& problem,
                                  std::span<const LibraryEntry> library);

}  // namespace reprise::solve
