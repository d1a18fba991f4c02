#pragma once

#include "study/value.h"

namespace reprise::study {

/// Throws InputError for an unknown key, or a section that is not the table it should be.
void check_layout(const Value& document);

/// Throws InputError if a table, which messages call `header`, has any key but those known.
void check_keys(const Value& table, const std::string& header,
                const std::vector<std::string>& known);

/// Puts in every section, and the default of each key left out. A problem that extends another
/// gets none, since it inherits them. A lone [transfer] becomes a list of one.
void fill_defaults(Value& document);

}  // namespace reprise::study
