#pragma once

#include <span>
#include <vector>

#include "solve/collocation.h"

namespace reprise::solve {

/// The operations of a QR factorisation with three rows for each of so many columns.
inline double fit_work(double columns) { return 6 * std::pow(columns, 3); }

/// A first fit may take this many times what is thought affordable, since no speed is known yet.
inline constexpr double first_fit_slack = 4;

/// A sequence of ever wider networks of one kind, under one method.
struct WidthSequence {
  const train::Model* model;
  Layout layout;  // of the last level, or of the first if none is fitted yet

  /// Multiplies this sequence's work when the next to widen is chosen.
  double cost_factor;

  /// Whether the levels copy a march. Its windows gave the meshes, and each unknown is fitted
  /// alone.
  bool copies = false;

  int levels = 0;
  Diagnosis diagnosis{};
  double error = 1;  // the least so far
  double gain = 1;   // by which the last level cut the residual
  double work = 0, last_work = 1e7;
  bool finished = false;

  /// Widens the layout as planned, or as far as time and memory allow. False if that is too little.
  bool widen(const Budget& budget);
};

/// The one most likely to win comes first. `trial` is null if there is no trial solution.
std::vector<WidthSequence> make_sequences(const train::Model& penalty, const train::Model* trial,
                                          const Grading* grading);

/// Divides the work among the sequences, with more for one that is ahead or gaining fast. Null once
/// all are finished.
WidthSequence* most_promising(std::span<WidthSequence> sequences);

}  // namespace reprise::solve
