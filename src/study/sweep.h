#pragma once

#include "reprise/study/study.h"
#include "study/problems.h"
#include "study/value.h"

namespace reprise::study {

/// Adds a setting to the study for each combination of the swept values, or one without a sweep.
/// Returns the problems of the first; those of the others have the same names.
Catalogue read_settings(const Value& document, Study& study);

/// Reads a setting's stages again, so that they inherit its swept keys, and shares out the epochs.
void settle_stages(const Value& document, int epochs, Setting& setting);

/// Where a key that has a default got its value: in the sweep, or else in its section.
Place place_of_key(const Value& document, const std::string& section, const std::string& name);

/// What a swept key is in a setting, with its place.
const Value& swept_value(const Value& document, const Setting& setting, const std::string& key);

}  // namespace reprise::study
