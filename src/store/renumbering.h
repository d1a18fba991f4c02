#pragma once

#include <optional>

#include "netcdf.h"

namespace reprise::store {

/// For each entry along a dimension of a result file, where it lies in the file that replaces it.
struct Renumbering {
  std::vector<std::size_t> places;
  std::size_t size = 0;  // of the new dimension

  bool moves_nothing() const;
};

/// None if some entry has no place.
std::optional<Renumbering> renumbering(const Netcdf& old, const Netcdf& now,
                                       const std::string& dimension);

}  // namespace reprise::store
