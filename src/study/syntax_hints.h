#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "study/value.h"

/// Help with the usual slips in typing a study.
namespace reprise::study {

/// The TOML library's complaint, with the line quoted, and a remedy for the usual slips.
InputError syntax_error(std::string_view document, const Place& place, std::string_view complaint);

/// The known key or choice that a word misspells, or that other programs call by that word.
std::optional<std::string> likely_meant(std::string_view word,
                                        const std::vector<std::string>& known);

/// Warns of lists such as [0,5, 1,5] within a value. That is valid TOML, but its spacing shows that
/// two numbers were meant, not four.
void warn_of_decimal_commas(const Value& value, std::vector<std::string>& warnings);

}  // namespace reprise::study
