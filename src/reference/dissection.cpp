#include "reference/dissection.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"

namespace reprise::reference {

using std::size_t;

Dissection::Dissection(std::vector<Cell> cells, const Index& shape, size_t size)
    : cells_(std::move(cells)), row_scales_(size) {
  std::vector<int> uses(size);
  for (const Cell& cell : cells_) {
    for (const int column : cell.columns) ++uses[column];
  }
  divide({{}, shape}, shape, uses);
  if (fronts_.back().rows != fronts_.back().eliminated.size()) {
    throw Failure("its equations and conditions leave an unknown undetermined");
  }
}

std::vector<int> Dissection::divide(const Box& box, const Index& shape, std::span<const int> uses) {
  const auto extent = [&](int axis) { return box.end[axis] - box.first[axis]; };
  const int longest = std::max({0, 1, 2, 3}, [&](int a, int b) { return extent(a) < extent(b); });
  Front front;
  std::vector<int> columns;
  if (extent(longest) == 1) {
    front.cell = offset(shape, box.first);
    front.rows = cells_[front.cell].rows.size();
    columns = cells_[front.cell].columns;
  } else {
    Box low = box, high = box;
    low.end[longest] = high.first[longest] = box.first[longest] + extent(longest) / 2;
    for (const Box& half : {low, high}) {
      const std::vector<int> passed = divide(half, shape, uses);
      const auto added = columns.insert(columns.end(), passed.begin(), passed.end());
      std::ranges::inplace_merge(columns, added);
      front.halves.push_back(static_cast<int>(fronts_.size()) - 1);
      front.rows += fronts_.back().rows - fronts_.back().eliminated.size();
    }
  }
  std::vector<int> passed;
  for (auto run = columns.begin(); run != columns.end();) {
    const auto next = std::find_if(run, columns.end(), [&](int column) { return column != *run; });
    const bool complete = next - run == uses[*run];
    (complete ? front.eliminated : front.passed).push_back(*run);
    if (!complete) passed.insert(passed.end(), run, next);
    run = next;
  }
  if (front.rows < front.eliminated.size()) {
    throw Failure("its equations and conditions leave an unknown undetermined");
  }
  const double rows = front.rows, count = front.eliminated.size();
  const double width = front.first_passed() + front.passed.size();
  entries_ += rows * width;
  operations_ += count * (2 * rows * width - count * (rows + width) + 2 * count * count / 3);
  WorkBudget::require_memory(entries_);
  if (!fronts_.empty()) front.start = fronts_.back().start + fronts_.back().rows;
  fronts_.push_back(std::move(front));
  return passed;
}

bool Dissection::scale_rows(Front& front) {
  for (size_t i = 0; i < front.rows; ++i) {
    const std::span row(front.matrix[i], front.matrix.columns());
    const double scale = 1 / std::sqrt(simd::dot(row.size(), row.data(), row.data()));
    if (!std::isnormal(scale)) return false;
    for (double& entry : row) entry *= scale;
    row_scales_[cells_[front.cell].rows[i]] = scale;
  }
  return true;
}

void Dissection::join_halves(Front& front, std::span<const int> place) const {
  size_t row = 0;
  for (const int index : front.halves) {
    const Front& half = fronts_[index];
    for (size_t i = half.eliminated.size(); i < half.rows; ++i, ++row) {
      const double* entry = half.matrix[i] + half.first_passed();
      for (const int column : half.passed) front.matrix[row][place[column]] = *entry++;
    }
  }
}

bool Dissection::factor(const Fill& fill, WorkBudget& budget) {
  budget.spend(operations_ + assembly_work * entries_);
  std::vector<int> place(row_scales_.size());
  for (Front& front : fronts_) {
    int next = 0;
    for (const int column : front.eliminated) place[column] = next++;
    next = static_cast<int>(front.first_passed());
    for (const int column : front.passed) place[column] = next++;
    if (front.matrix.rows() == 0) {
      front.matrix = simd::Matrix(front.rows, next);
    } else {
      front.matrix.set_zero();
    }
    if (front.cell >= 0) {
      fill(front.cell, front.matrix, place);
      if (!scale_rows(front)) return false;
    }
    join_halves(front, place);
    auto order = simd::eliminate(front.matrix, front.eliminated.size(), budget.stop());
    budget.spend(0);  // throws if a stop ended the elimination
    if (!order) return false;
    front.order = std::move(*order);
  }
  return true;
}

std::vector<double> Dissection::solve(std::span<const double> right_side,
                                      WorkBudget& budget) const {
  budget.spend(substitution_work * entries_);
  std::vector<double> reduced(fronts_.back().start + fronts_.back().rows), local;
  for (const Front& front : fronts_) {
    local.clear();
    if (front.cell >= 0) {
      for (const int row : cells_[front.cell].rows) {
        local.push_back(right_side[row] * row_scales_[row]);
      }
    }
    for (const int index : front.halves) {
      const Front& half = fronts_[index];
      const double* own = reduced.data() + half.start;
      local.insert(local.end(), own + half.eliminated.size(), own + half.rows);
    }
    double* own = reduced.data() + front.start;
    for (size_t i = 0; i < front.rows; ++i) {
      own[i] = local[front.order[i]] -
               simd::dot(std::min(i, front.eliminated.size()), front.matrix[i], own);
    }
  }
  std::vector<double> solution(right_side.size());
  for (size_t index = fronts_.size(); index-- > 0;) {
    const Front& front = fronts_[index];
    local.assign(front.first_passed(), 0);
    for (const int column : front.passed) local.push_back(solution[column]);
    for (size_t i = front.eliminated.size(); i-- > 0;) {
      const double* row = front.matrix[i];
      const double known = simd::dot(local.size() - i - 1, row + i + 1, local.data() + i + 1);
      solution[front.eliminated[i]] = local[i] = (reduced[front.start + i] - known) / row[i];
    }
  }
  return solution;
}

}  // namespace reprise::reference
