#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reprise/reference/reference.h"
#include "reprise/solve/inference.h"
#include "reprise/train/model.h"

namespace reprise::solve {

using train::Network;

/// One network that was fitted, and how good it is thought to be.
struct Attempt {
  Network network;
  std::size_t points = 0;  // at which the equations were trained

  /// On unseen points, relative to the size of the terms.
  double residual = 0;

  /// An estimate of the RMS error of the worst unknown, relative to its variation.
  double error = 0;

  /// Whether the classical reference gave that estimate, or else agreement with other networks.
  bool by_reference = false;

  /// If the problem has `fit` or `data`.
  std::optional<Inference> inference{};
};

struct Options {
  double tolerance = 1e-5;
  double seconds = 20;

  /// Whether a second is a fixed count of operations. No clock has any say then.
  bool counts_seconds = false;

  bool use_reference = true;
  std::int64_t seed = 0;  // of made-up data

  /// The classical reference, if the caller has it already.
  std::optional<reference::Reference> reference{};

  /// A network for the same problem that is already close, such as a library's. One of several
  /// hidden layers is trained on from its weights, and one with windows only puts windows first.
  std::optional<Network> head_start{};

  /// A function that is closer still, from which the fits of a nonlinear problem start.
  std::optional<Network> first_iterate{};

  std::function<void(const Attempt&)> progress{};

  /// Asked often, from two threads. Once it gives true, the search ends with the best so far.
  std::function<bool()> is_stopped = [] { return false; };
};

struct Solution {
  Attempt best;
  int attempts = 0;
  reference::Reference reference;
  double reference_seconds = 0;

  /// What the user should know: why the method is `penalty`, or why the tolerance was missed.
  std::vector<std::string> notes;
};

/// Fits ever better networks until the estimated error meets the tolerance or the time is spent,
/// and returns the best. It never reads `exact`, and the reference only judges. Its choices follow
/// counted operations, so the result is the same on every run that the clock does not cut short.
Solution solve(const problem::Problem& problem, const Options& options);

}  // namespace reprise::solve
