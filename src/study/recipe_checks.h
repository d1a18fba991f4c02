#pragma once

#include "reprise/study/study.h"
#include "study/value.h"

namespace reprise::study {

/// Throws InputError if some setting's network or optimiser cannot be trained on its problems.
void check_recipes(const Study& study, const Value& document);

}  // namespace reprise::study
