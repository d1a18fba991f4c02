#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "study/types.h"

namespace reprise::study {

/// The values of one varied parameter: a list, or a range { from, to, count, spacing }.
Type<std::vector<Value>> varied_values();

/// A value as it stands in a member's name: a number to six significant digits, or the formula.
std::string label(const Value& value);

/// Steps one index for each size through every combination, the last fastest. False at the end.
bool next_combination(std::span<std::size_t> indices, std::span<const std::size_t> sizes);

}  // namespace reprise::study
