#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <string_view>

namespace reprise::cli {

/// Prints a warning on standard error, unless the text is empty.
inline void warn(std::string_view text) {
  if (!text.empty()) fmt::print(stderr, "warning: {}\n", text);
}

}  // namespace reprise::cli
