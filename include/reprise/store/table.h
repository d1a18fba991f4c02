#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "reprise/store/results.h"

namespace reprise::store {

/// A dataset at the root of the result file.
struct Column {
  using Values = std::variant<std::vector<double>, std::vector<std::string>>;

  std::string name;
  std::string description;

  /// Called when their turn comes, so that one column at a time is in memory.
  std::function<Values()> make_values;
};

/// Columns of one length along a dimension: a new one, or "run", or "kinds" (the listed ones).
struct Table {
  std::string dimension;
  std::vector<Column> columns;
};

/// Given a result file that lacks nothing else, returns a table to add before it appears.
using Annotate = std::function<Table(const Results&)>;

}  // namespace reprise::store
