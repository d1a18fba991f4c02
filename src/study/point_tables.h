#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reprise/problem/point_file.h"
#include "reprise/problem/problem.h"

/// What files of measurements and files of references have in common.
namespace reprise::study {

/// Of the columns that are not variables.
std::vector<std::string> column_names(const problem::PointTable& table);

/// Throws InputError if two columns have that name, or if it holds anything but numbers.
std::optional<std::size_t> find_column(const problem::PointTable& table, const std::string& name);

/// Whether each point is in the domain, but for the rounding of its printed coordinates.
std::vector<bool> nearly_inside(const problem::Domain& domain, std::span<const expr::Point> points);

}  // namespace reprise::study
