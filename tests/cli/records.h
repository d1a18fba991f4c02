#pragma once

#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace reprise::testing {

/// A row of a CSV text, by the names in its header.
using Record = std::map<std::string, std::string>;

/// Of CSV without line breaks in its cells. Quotes are dropped.
inline std::vector<std::vector<std::string>> cells_of(const std::string& csv) {
  std::vector<std::vector<std::string>> lines;
  std::istringstream text(csv);
  for (std::string line; std::getline(text, line);) {
    std::vector<std::string>& cells = lines.emplace_back(1);
    for (bool quoted = false; const char c : line) {
      if (c == '"') {
        quoted = !quoted;
      } else if (c == ',' && !quoted) {
        cells.emplace_back();
      } else {
        cells.back() += c;
      }
    }
  }
  return lines;
}

inline std::vector<Record> records_of(const std::string& csv) {
  const std::vector<std::vector<std::string>> lines = cells_of(csv);
  std::vector<Record> records;
  for (std::size_t row = 1; row < lines.size(); ++row) {
    Record& record = records.emplace_back();
    for (std::size_t i = 0; i < lines[0].size(); ++i) record[lines[0][i]] = lines[row].at(i);
  }
  return records;
}

}  // namespace reprise::testing
