#include "reprise/base/error.h"

#include <utility>

namespace reprise {

std::string located(const Place& place, const std::string& text) {
  if (place.file.empty()) return text;
  std::string prefix = place.file;
  if (place.line > 0) prefix += ":" + std::to_string(place.line);
  if (place.line > 0 && place.column > 0) prefix += ":" + std::to_string(place.column);
  return prefix + ": " + text;
}

InputError::InputError(Place place, std::string cause, std::string remedy)
    : std::runtime_error(located(place, remedy.empty() ? cause : cause + "\n  " + remedy)),
      place(std::move(place)),
      cause(std::move(cause)),
      remedy(std::move(remedy)) {}

}  // namespace reprise
