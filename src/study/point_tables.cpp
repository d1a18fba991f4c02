#include "study/point_tables.h"

#include <fmt/format.h>

#include <algorithm>

namespace reprise::study {
namespace {

/// ParaView writes five digits, which can leave a node of the boundary this many widths outside.
constexpr double printed_rounding = 1e-4;

}  // namespace

std::vector<std::string> column_names(const problem::PointTable& table) {
  std::vector<std::string> names(table.columns.size());
  std::ranges::transform(table.columns, names.begin(), &problem::PointTable::Column::name);
  return names;
}

std::optional<std::size_t> find_column(const problem::PointTable& table, const std::string& name) {
  const std::vector<std::string> names = column_names(table);
  const std::size_t column = std::ranges::find(names, name) - names.begin();
  if (column == names.size()) return std::nullopt;
  if (std::ranges::count(names, name) > 1) {
    throw InputError(table.header, fmt::format("two columns are named {}", name),
                     "Rename one of them, or put repeated values in rows of their own.");
  }
  if (const auto& fault = table.columns[column].fault) throw InputError(*fault);
  return column;
}

std::vector<bool> nearly_inside(const problem::Domain& domain,
                                std::span<const expr::Point> points) {
  std::vector<bool> inside = domain.contains(points);
  // Steps towards the corners of a cube find the inside from any edge that is not very sharp.
  for (unsigned corner = 0; corner < 1U << domain.size(); ++corner) {
    std::vector<std::size_t> rows;
    std::vector<expr::Point> moved;
    for (std::size_t row = 0; row < points.size(); ++row) {
      if (inside[row]) continue;
      expr::Point point = points[row];
      bool is_near = true;
      for (int axis = 0; axis < domain.dimension(); ++axis) {
        const problem::Axis& range = domain[axis];
        point[axis] += ((corner >> axis & 1U) != 0 ? 1 : -1) * printed_rounding * range.width();
        is_near = is_near && point[axis] >= range.low && point[axis] <= range.high;
      }
      if (!is_near) continue;
      rows.push_back(row);
      moved.push_back(point);
    }
    const std::vector<bool> found = domain.contains(moved);
    for (std::size_t i = 0; i < rows.size(); ++i) inside[rows[i]] = found[i];
  }
  return inside;
}

}  // namespace reprise::study
