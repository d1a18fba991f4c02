#pragma once

#include <string>
#include <string_view>

namespace reprise {

/// Text as a cell of CSV (RFC 4180). What a spreadsheet would run as a formula gets a leading '.
std::string csv_cell(std::string_view text);

}  // namespace reprise
