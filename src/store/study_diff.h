#pragma once

#include <string>

#include "reprise/study/study.h"

namespace reprise::store {

/// The resolved keys that differ between two studies, a few lines of them; or nothing.
std::string differing_keys(const study::Study& before, const study::Study& now);

}  // namespace reprise::store
