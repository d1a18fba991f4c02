#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reprise {

/// The known word that `word` is most likely a misspelling of, if any is near enough.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& known);

/// "Did you mean 'x'?", or else "The `kind` are a, b, c."
std::string suggestion(std::string_view word, const std::vector<std::string>& known,
                       std::string_view kind);

/// "1 point", "12,000 points".
std::string counted(double count, std::string_view noun);

/// A whole number with commas between the thousands.
std::string grouped(double count);

/// "1.5 kB", "28 GB".
std::string in_bytes(double bytes);

/// "0.25 s", "12 min", "1,300 h".
std::string in_time(double seconds);

}  // namespace reprise
