#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "reprise/store/results.h"

namespace reprise::store {

/// A dataset at the root of the result file.
struct Column {
  std::string name;
  std::string description;
  std::variant<std::vector<double>, std::vector<std::int64_t>, std::vector<std::string>> values;
};

/// Columns of one length along a dimension: a new one, or "run", or "kinds" (the listed ones).
struct Table {
  std::string dimension;
  std::vector<Column> columns;
};

/// Given a result file that lacks nothing else, returns the tables to add before it appears.
using Annotate = std::function<std::vector<Table>(const Results&)>;

}  // namespace reprise::store
