#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "reference/tensor.h"
#include "reference/work_budget.h"
#include "reprise/simd/buffer.h"

namespace reprise::reference {

/// Solves a square linear system whose rows belong to the cells of a grid, by nested dissection
/// with row pivoting. Neighbouring boxes of cells are joined in pairs, and each column is
/// eliminated in the smallest box that holds all its entries.
class Dissection {
 public:
  struct Cell {
    std::vector<int> rows;
    std::vector<int> columns;  // rising
  };

  /// Writes a cell's rows, in its order, to a matrix of zeros: column c goes to place[c].
  using Fill = std::function<void(int cell, simd::Matrix& matrix, std::span<const int> place)>;

  Dissection() = default;

  /// Throws Failure if the pattern alone makes the system singular, or too large.
  Dissection(std::vector<Cell> cells, const Index& shape, std::size_t size);

  /// False if the matrix is singular or not finite.
  bool factor(const Fill& fill, WorkBudget& budget);

  std::vector<double> solve(std::span<const double> right_side, WorkBudget& budget) const;

  /// About how many solves take as long as factoring, beyond what any size costs.
  double cost_in_solves() const {
    return operations_ / (product_operations_per_solved_entry * entries_);
  }

 private:
  /// The work for each entry of the factors, in WorkBudget's unit. Empirical.
  static constexpr double assembly_work = 150, substitution_work = 12;
  static constexpr double product_operations_per_solved_entry = 40;

  /// The rows that are left in a box. Its matrix has the columns to eliminate, padding up to whole
  /// vectors, and then the columns that it passes on.
  struct Front {
    int cell = -1;
    std::vector<int> halves;  // if it is not a cell
    std::size_t rows = 0, start = 0;
    std::vector<int> eliminated, passed;
    simd::Matrix matrix;
    std::vector<std::size_t> order;

    std::size_t first_passed() const { return simd::round_up(eliminated.size()); }
  };

  /// Adds a box's fronts, and returns the columns it passes on: each once for each of its cells
  /// that uses it.
  std::vector<int> divide(const Box& box, const Index& shape, std::span<const int> uses);
  bool scale_rows(Front& front);
  void join_halves(Front& front, std::span<const int> place) const;

  std::vector<Cell> cells_;
  std::vector<Front> fronts_;  // each after its halves
  std::vector<double> row_scales_;
  double entries_ = 0, operations_ = 0;
};

}  // namespace reprise::reference
