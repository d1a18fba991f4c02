#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reprise/study/plan.h"

namespace reprise::analysis {

/// Writes CSV a cell at a time. A value that was not measured is an empty cell.
class CsvWriter {
 public:
  explicit CsvWriter(std::FILE* out) : out_(out) {}

  void add(std::string_view text);
  void add(double number);
  void end_row();

 private:
  std::FILE* out_;
  fmt::memory_buffer row_;
};

/// Two decimals; empty if not measured.
std::string gain_text(double value);

/// A title with the kind's method and setting.
std::string heading(std::string_view title, const study::Study& study, const study::Kind& kind);

using Cells = std::vector<std::string>;

/// Prints rows as aligned columns under a header, leaving out columns that are empty throughout.
/// A row of one cell is a heading. The first `text_columns` and the last are aligned left.
void print_aligned(std::FILE* out, const Cells& header, std::span<const Cells> rows,
                   std::size_t text_columns);

struct LegendEntry {
  std::string title, meaning;
};

/// Prints each meaning that is not empty beside its title.
void print_legend(std::FILE* out, std::span<const LegendEntry> entries);

/// Prints a paragraph in lines of a terminal's width.
void print_wrapped(std::FILE* out, std::string_view text);

}  // namespace reprise::analysis
