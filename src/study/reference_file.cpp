#include "study/reference_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "reprise/base/spelling.h"
#include "reprise/problem/notation.h"
#include "study/files.h"
#include "study/point_tables.h"

namespace reprise::study {
namespace {

using problem::PointTable;

/// Points that span under this part of every range are likely to be in other units.
constexpr double least_span = 0.02;

/// Null for an unknown that has none.
std::vector<const PointTable::Column*> unknown_columns(const PointTable& file,
                                                       const problem::Problem& problem) {
  std::vector<const PointTable::Column*> found;
  for (const std::string& unknown : problem.unknowns) {
    const std::optional<std::size_t> column = find_column(file, unknown);
    found.push_back(column ? &file.columns[*column] : nullptr);
  }
  if (std::ranges::count(found, nullptr) < std::ssize(found)) return found;
  const std::vector<std::string> others = column_names(file);
  throw InputError(
      file.header,
      fmt::format("the reference has no column {}", fmt::join(problem.unknowns, " or ")),
      others.empty() ? "Add one with the solution's values."
                     : fmt::format("Give the solution's column that name. Besides the "
                                   "variables, the header has {:.200}.",
                                   fmt::to_string(fmt::join(others, ", "))));
}

bool spans_little(const problem::Domain& domain, const problem::Points& points) {
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    const auto [low, high] =
        std::ranges::minmax(points.list(), {}, [&](const expr::Point& p) { return p[axis]; });
    if (high[axis] - low[axis] > least_span * domain[axis].width()) return false;
  }
  return points.size() > 1;
}

}  // namespace

std::shared_ptr<const problem::SolutionTable> read_reference(const ProblemTable& table,
                                                             const problem::Problem& problem,
                                                             std::vector<std::string>& warnings) {
  if (!table.reference) return nullptr;
  const Value& path = *table.reference;
  const auto about = [&](const std::string& cause) {
    return fmt::format("problem {}: {}", table.name, cause);
  };
  if (!table.exact.empty())
    throw InputError(path.place, about("both `exact` and `reference` are given"), "Remove one.");
  if (std::ranges::any_of(table.vary, [](const auto& each) { return each.second.size() > 1; })) {
    throw InputError(path.place,
                     about("`vary` makes several problems, but `reference` is one solution"),
                     "State each problem by `extends`, with a `reference` of its own.");
  }
  const auto file = table.files->table(path, problem::variable_names(problem));
  const std::vector<const PointTable::Column*> columns = unknown_columns(*file, problem);
  const std::vector<bool> inside = nearly_inside(problem.domain, file->points.list());
  std::vector<std::size_t> rows, outside;
  std::vector<std::vector<double>> values(columns.size());
  for (std::size_t row = 0; row < inside.size(); ++row) {
    const auto value = [&](const PointTable::Column* of) { return of ? of->values[row] : NAN; };
    if (std::ranges::all_of(columns, [&](auto of) { return std::isnan(value(of)); })) continue;
    (inside[row] ? rows : outside).push_back(row);
    for (std::size_t k = 0; inside[row] && k < columns.size(); ++k)
      values[k].push_back(value(columns[k]));
  }
  if (!outside.empty()) {
    const std::string cause = about(fmt::format(
        "the reference has {} of {} outside the domain. In this row, {}",
        counted(double(outside.size()), "point"), grouped(double(rows.size() + outside.size())),
        problem.domain.why_outside(file->points[outside.front()])));
    if (outside.size() > rows.size()) {
      throw InputError(file->place(outside.front()), cause,
                       "Export the same domain, in the same units: none is converted.");
    }
    warnings.push_back(
        located(file->place(outside.front()), cause + ". Such points are left out."));
  }
  if (rows.empty()) {
    throw InputError(file->header, about("every value of the reference is missing"),
                     "Export the solution at points of its domain.");
  }
  const problem::Points points = file->points.subset(rows);
  if (spans_little(problem.domain, points)) {
    warnings.push_back(located(path.place, about("the reference's points lie in a very small part "
                                                 "of the domain. Are they in other units?")));
  }
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (columns[k] != nullptr) continue;
    warnings.push_back(located(
        file->header, about(fmt::format("the reference has no column {0}, so errors leave {0} out",
                                        problem.unknowns[k]))));
  }
  return std::make_shared<const problem::SolutionTable>(path.text, points, values);
}

}  // namespace reprise::study
