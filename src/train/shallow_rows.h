#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace reprise::train {

/// A block as the inner loops see it. Offsets count doubles in the values and the adjoints.
struct Rows {
  std::size_t count;
  std::size_t linear_count, other_count;
  const double* coefficients;           // as in BlockDerivatives
  const std::uint32_t* linear_offsets;  // as [row][reading]
  const std::uint32_t* other_offsets;   // as [reading][row]
  double* others;                       // the program's inputs, as [reading][row][lane]
  const double* rest;                   // its outputs, as [1 + reading][row][lane]
  double* residuals;                    // as [row][lane]
  double* sum_of_squares;               // as [lane]
  double weight;

  /// Whether the adjoints of the linear readings are distinct and not yet written, so that they
  /// can simply be set. Otherwise they are added to, once those that are new have been cleared.
  bool first_writer = false;
  std::span<const std::uint32_t> cleared{};
};

struct RowLoops {
  /// Fills Rows::others.
  void (*gather)(const Rows& rows, const double* values);

  /// Fills the residuals and their sum of squares; writes the adjoints unless they are null.
  void (*combine)(const Rows& rows, const double* values, double* adjoints);
};

RowLoops row_loops(std::size_t linear_count);

}  // namespace reprise::train
