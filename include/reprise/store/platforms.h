#pragma once

#include <set>
#include <string>

namespace reprise::store {

/// What can change the last bits of runs that have one identity. Release 0.1.0 recorded neither.
struct Platforms {
  std::set<std::string> libms, instruction_families;

  void add(const Platforms& more);

  /// Whether there is more than one of either.
  bool mixed() const { return libms.size() > 1 || instruction_families.size() > 1; }
};

const Platforms& this_platform();

/// For a message about mixed platforms: which they are, and what follows.
std::string describe_mixture(const Platforms& platforms);

}  // namespace reprise::store
