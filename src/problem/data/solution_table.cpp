#include "reprise/problem/solution_table.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "reprise/base/fingerprint.h"

namespace reprise::problem {
namespace {

std::uint64_t key_of(const expr::Point& point) {
  Fingerprint digest;
  for (const double coordinate : point) digest.add(coordinate);
  return digest.value();
}

}  // namespace

SolutionTable::SolutionTable(std::string name, const Points& points,
                             const std::vector<std::vector<double>>& values)
    : name_(std::move(name)), values_(values.size()) {
  // A node on an interface or a jump may come twice, with other values.
  std::vector<std::tuple<std::uint64_t, std::uint64_t, std::size_t>> rows(points.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Fingerprint digest;
    for (const std::vector<double>& column : values)
      digest.add(std::isnan(column[row]) ? HUGE_VAL : column[row]);
    rows[row] = {key_of(points[row]), digest.value(), row};
  }
  std::ranges::sort(rows);
  Fingerprint whole;
  for (const auto& [key, digest, row] : rows) {
    keys_.push_back(key);
    points_.push_back(points[row]);
    for (std::size_t k = 0; k < values.size(); ++k) values_[k].push_back(values[k][row]);
    whole.add(key).add(digest);
  }
  fingerprint_ = whole.value();
}

Points SolutionTable::points(std::size_t count) const {
  const auto first = std::span(points_).first(std::min(count, size()));
  return Points({first.begin(), first.end()});
}

std::vector<std::vector<double>> SolutionTable::values(std::size_t count) const {
  std::vector<std::vector<double>> columns;
  for (const std::vector<double>& column : values_)
    columns.emplace_back(column.begin(), column.begin() + std::ptrdiff_t(std::min(count, size())));
  return columns;
}

std::vector<std::vector<double>> SolutionTable::at(const Points& points) const {
  std::vector columns(values_.size(), std::vector<double>(points.size(), NAN));
  for (std::size_t i = 0; i < points.size(); ++i) {
    const std::size_t row = std::ranges::lower_bound(keys_, key_of(points[i])) - keys_.begin();
    if (row == size() || points_[row] != points[i]) continue;
    for (std::size_t k = 0; k < columns.size(); ++k) columns[k][i] = values_[k][row];
  }
  return columns;
}

}  // namespace reprise::problem
