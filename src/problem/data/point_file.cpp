#include "reprise/problem/point_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>
#include <utility>

#include "reprise/base/spelling.h"

namespace reprise::problem {
namespace {

constexpr std::size_t longest_row = 1'000'000;
constexpr std::size_t longest_shown = 60;
constexpr int most_title_rows = 100;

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

/// Whether the mark may part thousands as well as decimals, as in 1,234.
bool may_part_thousands(std::string_view cell, char mark) {
  cell.remove_prefix(std::min(cell.find_first_of("0123456789"), cell.size()));
  const std::size_t at = cell.find_first_not_of("0123456789");
  return at <= 3 && cell[at] == mark && cell[0] != '0' && cell.size() == at + 4 &&
         cell.find_last_not_of("0123456789") == at;
}

/// A spreadsheet's #DIV/0! or #N/A is a bad value, and #12 a label.
bool is_comment(std::string_view line) {
  if (!line.starts_with('#')) return line.starts_with('%');
  const auto at = [&](std::size_t i) -> unsigned char { return i < line.size() ? line[i] : ' '; };
  const bool is_error = std::isupper(at(1)) && (std::isupper(at(2)) || at(2) == '/') &&
                        line.find(' ') >= line.find_first_of(",;\t");
  return !is_error && !std::isdigit(at(1));
}

bool has_only(std::string_view line, std::string_view characters) {
  return line.find_first_not_of(characters) == std::string_view::npos;
}

/// "x" of "x [m]" and of "x (m)".
std::string without_unit(const std::string& title) {
  const std::size_t unit = title.ends_with(']')   ? title.find('[')
                           : title.ends_with(')') ? title.find(" (")
                                                  : std::string::npos;
  const std::string_view name = trimmed(std::string_view(title).substr(0, unit));
  return name.find_first_of("+-*/^(") == std::string_view::npos ? std::string(name) : title;
}

/// Between spaces, the unit of "T (K)" looks like a column of its own.
bool is_bare_unit(const std::string& title) {
  return (title.starts_with('(') && title.ends_with(')')) ||
         (title.starts_with('[') && title.ends_with(']'));
}

/// Gives x, y and z their own names, where the titles are those of COMSOL or ParaView.
void rename_coordinates(std::vector<std::string>& titles, std::span<const std::string> variables) {
  if (std::ranges::count(titles, "x") > 0) return;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name(1, char('x' + axis));
    if (std::ranges::count(variables, name) == 0) continue;
    for (const std::string& alias : {fmt::format("Points:{}", axis), fmt::format("Points_{}", axis),
                                     std::string(1, char('X' + axis))}) {
      if (std::ranges::count(titles, name) + std::ranges::count(variables, alias) == 0)
        std::ranges::replace(titles, alias, name);
    }
  }
}

}  // namespace

PointFile::PointFile(std::istream& stream, std::string name, std::vector<std::string> variables)
    : stream_(stream), name_(std::move(name)), variables_(std::move(variables)) {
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
    if (byte == '"' && !line_.starts_with('#') && !line_.starts_with('%')) quoted = !quoted;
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

/// Takes the line as the header, if it names every variable.
bool PointFile::try_header() {
  const char before = separator_;
  for (const char separator : {';', '\t', ',', ' '}) {
    separator_ = separator;
    split_line();
    std::ranges::transform(cells_, cells_.begin(), without_unit);
    if (separator == ' ') std::erase_if(cells_, is_bare_unit);
    rename_coordinates(cells_, variables_);
    // A header of one name says nothing of the separator.
    if (separator != ',' && cells_.size() < 2) continue;
    if (separator == ' ' && line_.find_first_of(",;") != std::string::npos) continue;
    const auto is_column = [&](const std::string& name) {
      return std::ranges::count(cells_, name) > 0;
    };
    if (!std::ranges::all_of(variables_, is_column)) continue;
    header_ = cells_;
    header_line_ = line_number_;
    columns_.clear();
    for (const std::string& name : variables_)
      columns_.push_back(std::ranges::find(header_, name) - header_.begin());
    return true;
  }
  separator_ = before;
  return false;
}

bool PointFile::fits_header() {
  split_line();
  return (separator_ != ' ' || cells_.size() == header_.size()) &&
         std::ranges::any_of(cells_,
                             [](const std::string& cell) { return to_number(cell).has_value(); });
}

/// numpy and COMSOL write the header as a comment, and a title may name the variables too. So a
/// comment, or words between spaces, is the header only if a row that fits it comes next.
void PointFile::read_header() {
  std::string refused;  // the last line that might have been meant as the header
  int refused_line = 0;
  for (int titles = 0; titles < most_title_rows && read_line();) {
    if (has_only(line_, ",; \t\"") || line_.starts_with("sep=")) continue;
    const bool comment = is_comment(line_);
    if (comment) line_.erase(0, 1);
    if (try_header()) {
      if (comment || separator_ == ' ') continue;
      break;
    }
    if (comment) continue;
    if (!header_.empty() && (line_waits_ = fits_header())) break;
    header_.clear();
    const bool is_numbers = has_only(line_, "0123456789+-.eE,; \t\"");
    if (titles == 0 || line_.find_first_of("0123456789") == std::string::npos) {
      refused = line_;
      refused_line = line_number_;
    }
    titles = is_numbers ? most_title_rows : titles + 1;
  }
  for (const std::string& name : variables_) {
    if (std::ranges::count(header_, name) > 1)
      throw InputError(header_place(), fmt::format("two columns are named {}", name),
                       "Rename one.");
  }
  if (!header_.empty()) return;

  const std::string remedy =
      fmt::format("Start the file with a header row: {}", fmt::join(variables_, ","));
  if (refused.empty()) throw InputError({name_}, "there is no header, and no points", remedy);
  line_ = refused;
  const std::size_t first_separator = line_.find_first_of(",;\t");
  separator_ = first_separator == std::string::npos ? ',' : line_[first_separator];
  split_line();
  std::ranges::transform(cells_, cells_.begin(), without_unit);
  const std::string& missing = *std::ranges::min_element(
      variables_, {}, [&](const std::string& name) { return std::ranges::count(cells_, name); });
  const std::optional<std::string> near = nearest(missing, cells_);
  throw InputError(
      {name_, refused_line},
      fmt::format("the header '{:.{}}' has no column {}", line_, longest_shown, missing),
      near ? fmt::format("Rename '{}' to {}.", *near, missing) : remedy);
}

/// Spreadsheets part cells by semicolons just where the comma is the decimal mark.
std::optional<double> PointFile::with_decimal_comma(std::string cell) {
  const std::size_t comma = cell.find(',');
  if (comma == std::string::npos) return std::nullopt;
  if (separator_ != ';' && !has_decimal_commas_ && may_part_thousands(cell, ','))
    return std::nullopt;
  cell[comma] = '.';
  const std::optional<double> number = to_number(cell);
  has_decimal_commas_ = has_decimal_commas_ || number;
  return number;
}

std::optional<double> PointFile::value(std::size_t column) {
  if (column >= cells_.size() || cells_[column].empty()) return std::nullopt;
  const std::string &name = header_[column], &cell = cells_[column];
  // So solvers and numpy write a point that has no value.
  if ((cell == "NaN" || cell == "nan") && std::ranges::count(columns_, column) == 0)
    return std::nullopt;
  std::optional<double> number = to_number(cell);
  if (number && !if_decimal_commas_ && may_part_thousands(cell, '.')) {
    if_decimal_commas_.emplace(
        place(), fmt::format("{} is '{}', but other numbers have a decimal comma", name, cell),
        "Use one decimal mark throughout, and none for thousands.");
  }
  if (!number) number = with_decimal_comma(cell);
  if (has_decimal_commas_ && if_decimal_commas_) throw InputError(*if_decimal_commas_);
  if (number) return number;
  throw InputError(
      place(),
      fmt::format("{} is '{:.{}}', which is not a finite number", name, cell, longest_shown),
      cell.find(',') != std::string::npos
          ? "Write a decimal point, not a decimal comma, and no commas in thousands."
      : std::ranges::count(columns_, column) > 0
          ? "Write a plain number, such as 0.5 or 1e-3."
          : "Write a plain number, such as 0.5 or 1e-3, or leave the cell empty if there is none.");
}

std::optional<expr::Point> PointFile::next() {
  while (std::exchange(line_waits_, false) || read_line()) {
    if (is_comment(line_)) continue;
    split_line();
    if (cells_.empty()) continue;
    if (cells_.size() > header_.size() || (separator_ == ' ' && cells_.size() < header_.size())) {
      throw InputError(
          place(),
          fmt::format("the row has {}, but the header has {}",
                      counted(double(cells_.size()), "cell"), header_.size()),
          cells_.size() < header_.size()
              ? "Fill every cell, or part them by commas: spaces cannot show which is empty."
              : "Name every column. Write a decimal point, not a decimal comma.");
    }
    expr::Point point{};
    for (std::size_t axis = 0; axis < variables_.size(); ++axis) {
      const std::optional<double> coordinate = value(columns_[axis]);
      if (!coordinate) {
        throw InputError(place(), fmt::format("the row has no value of {}", variables_[axis]),
                         "Fill it in, or remove the row.");
      }
      point[axis] = *coordinate;
    }
    return point;
  }
  return std::nullopt;
}

PointTable read_point_table(const std::string& text, const std::string& name,
                            const std::vector<std::string>& variables, std::size_t most_rows) {
  std::istringstream stream(text);
  PointFile file(stream, name, variables);
  PointTable table;
  table.header = file.header_place();
  std::vector<std::size_t> others;
  for (std::size_t column = 0; column < file.header().size(); ++column) {
    if (std::ranges::count(variables, file.header()[column]) > 0) continue;
    others.push_back(column);
    table.columns.push_back({file.header()[column], {}, {}});
  }
  std::vector<expr::Point> points;
  while (const std::optional<expr::Point> point = file.next()) {
    if (points.size() == most_rows) {
      throw InputError(
          file.place(),
          fmt::format("the file is past the limit of {}", counted(double(most_rows), "row")),
          "Use fewer points, or average those that are close.");
    }
    points.push_back(*point);
    table.lines.push_back(file.place().line);
    for (std::size_t k = 0; k < others.size(); ++k) {
      PointTable::Column& column = table.columns[k];
      try {
        if (!column.fault) column.values.push_back(file.value(others[k]).value_or(NAN));
      } catch (const InputError& error) {
        column.fault = error;
        column.values = {};
      }
    }
  }
  if (points.empty())
    throw InputError(table.header, "the file has a header, but no rows",
                     "Add a row for each point.");
  table.points = Points(std::move(points));
  return table;
}

}  // namespace reprise::problem
