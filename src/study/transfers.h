#pragma once

#include "reprise/study/study.h"
#include "study/problems.h"
#include "study/value.h"

namespace reprise::study {

/// Reads a [[transfer]] block, for a study whose settings are already read. The keys that change
/// the training are left to `read_block_recipes`.
Transfer read_transfer(Value& block, const Catalogue& catalogue, const Study& study,
                       const ProblemsInFile& problems_in_file);

}  // namespace reprise::study
