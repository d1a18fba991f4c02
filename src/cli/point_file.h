#pragma once

#include <cstddef>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "reprise/base/error.h"
#include "reprise/expr/expression.h"

namespace reprise::cli {

/// Reads points, one at a time, from CSV with a header that names the variables in any order.
/// Other columns, blank rows and lines that start with "# " are skipped. Throws InputError.
class PointFile {
 public:
  /// The path "-" is standard input.
  PointFile(const std::string& path, std::vector<std::string> variables);

  std::optional<expr::Point> next();

  /// Of the row last read.
  Place place() const { return {name_, line_number_}; }

 private:
  bool read_line();
  void split_line();
  void read_header();
  double number(std::size_t axis);

  std::string name_;
  std::ifstream stream_;
  std::vector<std::string> variables_;
  std::vector<std::size_t> columns_;  // of each variable
  std::size_t column_count_ = 0;
  char separator_ = ',';

  int line_number_ = 0;
  std::string line_;
  std::vector<std::string> cells_;  // without any empty ones at the end
};

}  // namespace reprise::cli
