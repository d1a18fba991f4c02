#include "reprise/base/csv.h"

namespace reprise {

std::string csv_cell(std::string_view text) {
  constexpr std::string_view formula_starts = "=+-@\t\r";
  std::string cell;
  if (!text.empty() && formula_starts.find(text[0]) != std::string_view::npos) cell = "'";
  for (const char character : text) cell.append(character == '"' ? 2 : 1, character);
  return text.find_first_of(",\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace reprise
