#pragma once

#include <optional>
#include <string>

#include "destination.h"
#include "journal.h"
#include "state.h"

namespace reprise::store {

/// What a destination holds already, all of which belongs to the study that is to be written.
struct ExistingRuns {
  JournalScan journal;
  std::optional<Results> file;
};

/// Reads the destination's journal and file, passing each batch of the former to `take`. Throws
/// InputError, naming the difference, if writing the scope there would drop or change a run.
ExistingRuns read_existing(const Destination& destination, const Scope& scope,
                           const TakeBatch& take);

}  // namespace reprise::store
