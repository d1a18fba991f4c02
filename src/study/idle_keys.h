#pragma once

#include "reprise/study/study.h"
#include "study/value.h"

namespace reprise::study {

/// Adds a warning to the study for each key of the training that it sets, but that has no effect.
void warn_of_idle_keys(const Value& document, Study& study);

}  // namespace reprise::study
