#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "train/fields.h"

namespace reprise::train {
namespace {

class HeldSite {
 public:
  HeldSite(const expr::Site& site, ColumnFunction function)
      : site_(site), function_(std::move(function)) {}

  void operator()(std::size_t count, InputColumns variables, OutputColumns outputs) {
    const std::vector<double*> own = lay_out_columns(inputs_, variables.size(), count);
    std::vector<const double*> inputs(own.begin(), own.end());
    free_.clear();
    for (std::size_t axis = 0; axis < variables.size(); ++axis) {
      if (!site_[axis]) free_.push_back(variables[axis]);
    }
    const bool merges = first_row_recurs(count);
    if (merges) find_distinct_rows(count);
    const std::size_t rows = merges ? distinct_.size() : count;
    for (std::size_t axis = 0; axis < variables.size(); ++axis) {
      if (const std::optional<double> held = site_[axis]) {
        std::fill_n(own[axis], rows, *held);
      } else if (merges) {
        for (std::size_t i = 0; i < rows; ++i) own[axis][i] = variables[axis][distinct_[i]];
      } else {
        inputs[axis] = variables[axis];
      }
    }
    if (!merges) return function_(count, inputs, outputs);
    const std::vector<double*> values = lay_out_columns(outputs_, outputs.size(), rows);
    function_(rows, inputs, values);
    for (std::size_t column = 0; column < outputs.size(); ++column) {
      for (std::size_t i = 0; i < count; ++i) outputs[column][i] = values[column][places_[i]];
    }
  }

 private:
  static std::uint64_t bits(double x) { return std::bit_cast<std::uint64_t>(x); }

  bool coincide(std::size_t a, std::size_t b) const {
    return std::ranges::all_of(free_, [&](const double* x) { return bits(x[a]) == bits(x[b]); });
  }

  /// This tells a grid from scattered points, for which hashing would cost more than it saves.
  bool first_row_recurs(std::size_t count) const {
    if (free_.empty() || count < 2) return count > 1;
    const double* const x = free_.back();
    for (const double* at = x; (at = std::find(at + 1, x + count, x[0])) != x + count;) {
      if (coincide(0, at - x)) return true;
    }
    return false;
  }

  void find_distinct_rows(std::size_t count) {
    distinct_.assign(1, 0);
    places_.assign(count, 0);
    if (free_.empty()) return;
    // Fibonacci hashing with linear probing, in a table that stays under half full.
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    constexpr std::uint32_t empty = UINT32_MAX;
    const int width = static_cast<int>(std::bit_width(2 * count));
    table_.assign(std::size_t(1) << width, empty);
    distinct_.clear();
    for (std::uint32_t row = 0; row < count; ++row) {
      std::uint64_t hash = 0;
      for (const double* x : free_) hash = (std::rotl(hash, 32) ^ bits(x[row])) * golden_ratio;
      std::size_t slot = hash >> (64 - width);
      while (table_[slot] != empty && !coincide(distinct_[table_[slot]], row))
        slot = (slot + 1) & (table_.size() - 1);
      if (table_[slot] == empty) {
        table_[slot] = distinct_.size();
        distinct_.push_back(row);
      }
      places_[row] = table_[slot];
    }
  }

  expr::Site site_;
  ColumnFunction function_;
  std::vector<double> inputs_, outputs_;
  std::vector<const double*> free_;      // the columns of the variables that are not held
  std::vector<std::uint32_t> distinct_;  // the first row of each distinct point
  std::vector<std::uint32_t> places_;    // of each row among those
  std::vector<std::uint32_t> table_;
};

}  // namespace

ColumnFunction held_at(const expr::Site& site, ColumnFunction function) {
  if (site == expr::Site{}) return function;
  return HeldSite(site, std::move(function));
}

}  // namespace reprise::train
