#pragma once

#include <string>

#include "reprise/study/study.h"

namespace reprise::study {

/// Study::resolved as an earlier release would have it. Its defaults are TOML, in which the tables
/// `problem` and `transfer` stand for each problem and each block. Other keys get today's.
std::string resolve_with_defaults(const Source& source, const std::string& defaults);

}  // namespace reprise::study
