#pragma once

#include "reprise/study/study.h"

namespace reprise::study {

/// For a study that names no methods: leaves out `trial` if any problem has no trial solution, and
/// says why among the study's choices. Returns whether it did.
bool drop_impossible_trial(Study& study);

}  // namespace reprise::study
