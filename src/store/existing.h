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
  std::vector<std::uint64_t> offsets;  // of each run's record in the journal, or 0; or else empty
  std::optional<Results> file;         // unless --force is replacing it
  Platforms platforms;

  /// For ResultWriter::finish.
  std::filesystem::path extended() const { return file ? file->state().path : ""; }
};

/// Throws InputError, naming the difference, if writing the scope there would drop or change a run.
ExistingRuns read_existing(const Destination& destination, const Scope& scope);

/// As read_result_file, with the remedy for an output.
Results read_occupant(const Destination& destination,
                      const std::shared_ptr<const Catalog>& known = {});

/// Throws InputError unless these two versions of the numerics are the same.
void check_numerics(const Destination& destination, int stored, int wanted);

}  // namespace reprise::store
