#pragma once

#include <span>
#include <vector>

#include "reference/piecewise.h"

namespace reprise::reference {

/// The breaks that lie ahead of `start` in a direction of 1 or -1, nearest first.
std::vector<double> stops_ahead(std::span<const double> breaks, double start, int direction);

/// Gathers steps in time into one solution. Backward steps come first, each before the last, and
/// then forward ones.
class StepHistory {
 public:
  StepHistory(int time, double start) : time_(time), breaks_{start} {}

  /// The step that reaches `end`, as a solution over a time that runs from -1 to 1 as it is taken.
  void add(const Solution& step, double end);

  Solution join() const;

 private:
  int time_;
  std::vector<double> breaks_;  // the start, then each step's end
  std::size_t backward_ = 0;
  Solution layout_;                          // the first step
  std::vector<std::vector<double>> series_;  // of each unknown, step after step
};

}  // namespace reprise::reference
