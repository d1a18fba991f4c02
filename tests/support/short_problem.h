#pragma once

#include <fmt/format.h>

#include <string>

#include "support/studies.h"

namespace reprise::support {

/// A problem in short. Semicolons part the entries of each list.
struct ShortProblem {
  std::string domain, equations, conditions;
  std::string exact = {};
  std::string unknowns = "u";
  std::string guess = {};

  problem::Problem problem() const {
    std::string toml;
    const auto add = [&](const char* key, const std::string& entries) {
      if (entries.empty()) return;
      toml += fmt::format("{} = [\"", key);
      for (const char c : entries) toml += c == ';' ? "\", \"" : std::string(1, c);
      toml += "\"]\n";
    };
    add("unknowns", unknowns);
    add("domain", domain);
    add("equations", equations);
    add("conditions", conditions);
    add("exact", exact);
    add("guess", guess);
    return problem_from(toml);
  }
};

}  // namespace reprise::support
