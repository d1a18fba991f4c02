#pragma once

#include <span>
#include <vector>

#include "solve/collocation.h"

namespace reprise::solve {

/// A sequence of ever wider networks of one kind, under one method.
struct Ladder {
  const train::Model* model;
  Layout layout;  // of the last rung, or of the first if none is climbed

  /// How many times the favourite's work is spent before this ladder's is.
  double handicap;

  /// Whether the rungs copy a march. Its windows gave the meshes, and each unknown is fitted alone.
  bool copies = false;

  int rungs = 0;
  Diagnosis diagnosis{};
  double error = 1;  // the least so far
  double gain = 1;   // by which the last rung cut the residual
  double work = 0, last_work = 1e7;
  bool retired = false;

  /// Widens the layout as planned, or as far as time and memory allow. False if that is too little.
  bool widen(const Budget& budget);
};

/// The favourite comes first. `trial` is null if there is no trial solution.
std::vector<Ladder> make_ladders(const train::Model& penalty, const train::Model* trial);

/// Shares the work among the ladders, with more for one that is ahead or gaining fast. Null once
/// all are retired.
Ladder* most_promising(std::span<Ladder> ladders);

}  // namespace reprise::solve
