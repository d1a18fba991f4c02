#include "writer.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/base/csv.h"
#include "reprise/base/wrap.h"
#include "reprise/study/names.h"

namespace reprise::analysis {
namespace {

std::size_t characters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void CsvWriter::add(std::string_view text) {
  row_.append(csv_cell(text));
  row_.push_back(',');
}

void CsvWriter::add(double number) {
  if (!std::isnan(number)) fmt::format_to(fmt::appender(row_), FMT_COMPILE("{}"), number);
  row_.push_back(',');
}

void CsvWriter::end_row() {
  fmt::print(out_, "{}\n", std::string_view(row_.data(), row_.size() - 1));
  row_.clear();
}

std::string gain_text(double value) {
  return std::isnan(value) ? "" : fmt::format(FMT_COMPILE("{:.2f}"), value);
}

std::string heading(std::string_view title, const study::Study& study, const study::Kind& kind) {
  const std::string& setting = study.settings[kind.setting].name;
  return fmt::format("{}: {} ({} constraints){}{}", title, study::name_of(kind.method),
                     kind.method == problem::Method::trial ? "hard" : "soft",
                     setting.empty() ? "" : ", ", setting);
}

void print_aligned(std::FILE* out, const Cells& header, std::span<const Cells> rows,
                   std::size_t text_columns) {
  std::vector<std::size_t> widths(header.size());
  for (const Cells& row : rows) {
    if (row.size() == 1) continue;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].empty()) continue;
      widths[i] = std::max({widths[i], characters(row[i]), header[i].size()});
    }
  }
  std::string line;
  const auto print_row = [&](const Cells& row) {
    line.clear();
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::size_t padding = widths[i] - characters(row[i]);
      const std::size_t before = i < text_columns || i + 1 == row.size() ? 0 : padding;
      line.append(before, ' ').append(row[i]).append(padding - before + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    fmt::print(out, "{}\n", line);
  };
  for (const Cells& row : rows) {
    if (row.size() == 1) fmt::print(out, "\n{}\n", row[0]);
    print_row(row.size() == 1 ? header : row);
  }
}

void print_legend(std::FILE* out, std::span<const LegendEntry> entries) {
  if (entries.empty()) return;
  std::size_t indent = 0;
  for (const LegendEntry& entry : entries) indent = std::max(indent, entry.title.size() + 4);
  fmt::print(out, "\nWhat the columns mean\n");
  for (const auto& [title, meaning] : entries) {
    if (meaning.empty()) continue;
    std::string start = "  " + title;
    for (const std::string& line : wrapped(meaning, terminal_width - indent))
      fmt::print(out, "{:{}}{}\n", std::exchange(start, ""), indent, line);
  }
}

void print_wrapped(std::FILE* out, std::string_view text) {
  for (const std::string& line : wrapped(text, terminal_width)) fmt::print(out, "{}\n", line);
}

}  // namespace reprise::analysis
