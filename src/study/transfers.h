#pragma once

#include "reprise/study/study.h"
#include "study/problems.h"
#include "study/value.h"

namespace reprise::study {

/// Reads a [[transfer]] block, for a study whose settings are already read.
Transfer read_transfer(const Value& block, const Catalogue& catalogue, const Study& study);

}  // namespace reprise::study
