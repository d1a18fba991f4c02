#include "point_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <utility>

#include "reprise/base/spelling.h"

namespace reprise::cli {
namespace {

constexpr std::size_t longest_row = 1'000'000;
constexpr std::size_t longest_shown = 60;

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::optional<double> to_number(std::string_view text) {
  std::string plain;
  if (constexpr std::string_view minus = "\u2212"; text.find(minus) != std::string_view::npos) {
    plain = text;
    for (std::size_t at; (at = plain.find(minus)) != std::string::npos;) {
      plain.replace(at, minus.size(), 1, '-');
    }
    text = plain;
  }
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = read.ec == std::errc() && read.ptr == text.data() + text.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

PointFile::PointFile(const std::string& path, std::vector<std::string> variables)
    : name_(path == "-" ? "standard input" : path),
      stream_(path == "-" ? "/dev/stdin" : path, std::ios::binary),
      variables_(std::move(variables)) {
  if (!stream_ || std::filesystem::is_directory(path)) {
    throw InputError(
        {name_}, fmt::format("cannot read the points: {}", std::strerror(stream_ ? EISDIR : errno)),
        "Give the path of a CSV file.");
  }
  read_header();
}

/// A row ends at LF, CRLF or CR, unless within quotes.
bool PointFile::read_line() {
  constexpr int end = std::char_traits<char>::eof();
  std::streambuf& bytes = *stream_.rdbuf();
  if (bytes.sgetc() == end) return false;
  line_.clear();
  const int first_line = ++line_number_;
  bool quoted = false;
  for (int byte; (byte = bytes.sbumpc()) != end && line_.size() <= longest_row;) {
    if (byte == '\r' && bytes.sgetc() == '\n') continue;
    if (byte == '\n' || byte == '\r') {
      if (!quoted) break;
      ++line_number_;
    }
    if (byte == '"' && !line_.starts_with('#')) quoted = !quoted;
    line_ += static_cast<char>(byte);
  }
  if (line_.find('\0') != std::string::npos) {
    throw InputError({name_, first_line},
                     "this is not UTF-8 text, but perhaps UTF-16 or a workbook",
                     "Save it as CSV in UTF-8.");
  }
  if (quoted)
    throw InputError({name_, first_line}, "a quote is never closed", "Close it, or remove it.");
  if (line_.size() > longest_row) {
    throw InputError(place(),
                     fmt::format("the row is past the limit of {}", counted(longest_row, "byte")),
                     "Give one point a row.");
  }
  if (first_line == 1 && line_.starts_with("\ufeff")) line_.erase(0, 3);
  return true;
}

void PointFile::split_line() {
  using Separator = boost::escaped_list_separator<char>;
  cells_.clear();
  for (const std::string& cell :
       boost::tokenizer<Separator>(line_, Separator('\0', separator_, '"'))) {
    if (separator_ != ' ' || !cell.empty()) cells_.emplace_back(trimmed(cell));
  }
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
}

void PointFile::read_header() {
  const std::string remedy =
      fmt::format("Start the file with a header row: {}", fmt::join(variables_, ","));
  const auto is_column = [&](const std::string& name) {
    return std::ranges::count(cells_, name) > 0;
  };
  while (read_line()) {
    const bool comment = line_.starts_with('#');  // numpy.savetxt writes its header as one
    if (comment) line_.erase(0, 1);
    for (const char separator : {';', '\t', ' ', ','}) {
      separator_ = separator;
      split_line();
      // A header of one name says nothing of the separator.
      const bool tells =
          separator == ',' ||
          (cells_.size() > 1 && (separator != ' ' || (line_.find(',') == std::string::npos &&
                                                      cells_.size() == variables_.size())));
      if (!tells || !std::ranges::all_of(variables_, is_column)) continue;
      for (const std::string& name : variables_) {
        if (std::ranges::count(cells_, name) > 1) {
          throw InputError(place(), fmt::format("two columns are named {}", name), "Rename one.");
        }
        columns_.push_back(std::ranges::find(cells_, name) - cells_.begin());
      }
      column_count_ = cells_.size();
      return;
    }
    if (comment || line_.find_first_not_of(",; \t\"") == std::string::npos ||
        line_.starts_with("sep="))
      continue;
    const std::string& missing = *std::ranges::find_if_not(variables_, is_column);
    const std::optional<std::string> near = nearest(missing, cells_);
    throw InputError(
        place(), fmt::format("the header '{:.{}}' has no column {}", line_, longest_shown, missing),
        near ? fmt::format("Rename '{}' to {}.", *near, missing) : remedy);
  }
  throw InputError({name_}, "there is no header, and no points", remedy);
}

double PointFile::number(std::size_t axis) {
  const std::string& name = variables_[axis];
  if (columns_[axis] >= cells_.size() || cells_[columns_[axis]].empty()) {
    throw InputError(place(), fmt::format("the row has no value of {}", name),
                     "Fill it in, or remove the row.");
  }
  const std::string& cell = cells_[columns_[axis]];
  if (const std::optional<double> value = to_number(cell)) return *value;
  throw InputError(
      place(),
      fmt::format("{} is '{:.{}}', which is not a finite number", name, cell, longest_shown),
      cell.find(',') == std::string::npos
          ? "Write a plain number, such as 0.5 or 1e-3."
          : "Write a decimal point, not a decimal comma, and no commas in thousands.");
}

std::optional<expr::Point> PointFile::next() {
  while (read_line()) {
    // A spreadsheet's #DIV/0! or #N/A is a bad value, not a comment.
    if (line_ == "#" || line_.starts_with("# ")) continue;
    split_line();
    if (cells_.empty()) continue;
    if (cells_.size() > column_count_) {
      throw InputError(
          place(),
          fmt::format("the row has {} cells, but the header has {}", cells_.size(), column_count_),
          "Name every column. Write a decimal point, not a decimal comma.");
    }
    expr::Point point{};
    for (std::size_t axis = 0; axis < variables_.size(); ++axis) point[axis] = number(axis);
    return point;
  }
  return std::nullopt;
}

}  // namespace reprise::cli
