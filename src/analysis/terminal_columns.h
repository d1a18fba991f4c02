#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reprise/analysis/summary.h"

/// The columns of the summary's tables for a terminal, each with its explanation.
namespace reprise::analysis {

struct TerminalColumn {
  std::string title;
  std::string meaning;  // for the legend; empty if the cells speak for themselves

  /// A column whose cells are all empty is not shown, and not explained.
  std::function<std::string(const KindSummary&)> cell;
};
using TerminalColumns = std::vector<TerminalColumn>;

/// These name a row, and begin every table. The results must outlive the columns.
TerminalColumns naming_columns(const store::Results& results, const Summary& summary);

TerminalColumns error_columns();
TerminalColumns comparison_columns(const Summary& summary);

/// For the kinds that fit a constant of that name.
TerminalColumns constant_columns(const std::string& name);

}  // namespace reprise::analysis
