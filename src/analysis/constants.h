#pragma once

#include <set>
#include <string>

#include "reprise/analysis/summary.h"

namespace reprise::analysis {

/// Fills in each kind's `constants`. Their tests are corrected together, but apart from the others.
/// If a block changes the training, it helps only if it also beats its control.
void summarise_constants(const store::Results& results, Summary& summary);

/// Null if the kind fits no constant of that name.
const ConstantSummary* find_constant(const KindSummary& kind, const std::string& name);

std::set<std::string> constant_names(const Summary& summary);

}  // namespace reprise::analysis
