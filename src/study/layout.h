#pragma once

#include "study/value.h"

namespace reprise::study {

/// Throws InputError for an unknown key, or a section that is not the table it should be.
void check_layout(const Value& document);

/// Puts in every section, and the default of each key left out. A problem that extends another
/// gets none, since it inherits them. A lone [transfer] becomes a list of one.
void fill_defaults(Value& document);

}  // namespace reprise::study
