#pragma once

#include <optional>
#include <string>

#include "destination.h"
#include "state.h"

namespace reprise::store {

/// The resolved keys that differ between two studies, a few lines of them; or nothing.
std::string differing_keys(const study::Study& before, const study::Study& now);

/// What a destination holds already, all of which belongs to the study that is to be written.
struct Inheritance {
  JournalScan journal;
  std::optional<Results> file;
};

/// Reads the destination's journal and file, passing each batch of the former to `take`. Throws
/// InputError, naming the difference, if writing the scope there would drop or change a run.
Inheritance inherit(const Destination& destination, const Scope& scope,
                    const std::function<void(const Batch&, std::uint64_t)>& take);

}  // namespace reprise::store
