#pragma once

#include "reprise/study/study.h"
#include "study/problems.h"
#include "study/value.h"

namespace reprise::study {

/// Adds a setting to the study for each combination of the swept values, or one without a sweep.
/// Returns the problems of the first; those of the others have the same names.
Catalogue read_settings(const Value& document, Study& study);

}  // namespace reprise::study
