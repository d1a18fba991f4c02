#pragma once

#include <string_view>

#include "reprise/base/error.h"

namespace reprise::study {

/// The TOML library's complaint, with the line quoted, and a remedy for the usual slips.
InputError syntax_error(std::string_view document, const Place& place, std::string_view complaint);

}  // namespace reprise::study
