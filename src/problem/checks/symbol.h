#pragma once

#include <array>
#include <complex>
#include <span>
#include <vector>

#include "reprise/problem/problem.h"

namespace reprise::problem {

/// The linearised equations with their coefficients frozen at one point, in variables whose ranges
/// have length 1. They have solutions exp(s . x) wherever a determinant in s vanishes.
struct Symbol {
  struct Entry {
    int equation;
    expr::Field field;
    double coefficient;
  };
  int unknowns;
  std::vector<Entry> entries;
};

/// The s of the other axes, at unit frequency.
using Direction = std::array<std::complex<double>, expr::max_variables>;

/// The roots s along one axis. Only those that grow without bound with the frequency are counted
/// by kind, since only they decide whether a problem is well posed (Petrovskii).
struct ModeCounts {
  int degree = -1;  // the number of all roots; -1 if the determinant vanishes
  int decaying = 0, growing = 0, oscillating = 0;
  bool has_double_root = false;
};

ModeCounts count_modes(const Symbol& symbol, int axis, const Direction& direction,
                       double frequency);

}  // namespace reprise::problem
