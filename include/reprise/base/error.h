#pragma once

#include <stdexcept>
#include <string>

namespace reprise {

/// Where a user wrote something. A line or column of 0 is unknown.
struct Place {
  std::string file;
  int line = 0;
  int column = 0;
};

/// "file:line:column: text", leaving out what the place lacks.
std::string located(const Place& place, const std::string& text);

/// Something the user must change. The program prints what() once, and exits with status 2.
/// Any other exception is a failure of the machine or of this program: status 1.
class InputError : public std::runtime_error {
 public:
  InputError(Place place, std::string cause, std::string remedy);

  Place place;
  std::string cause;
  std::string remedy;
};

}  // namespace reprise
