#pragma once

#include <string>
#include <vector>

#include "reprise/store/bytes.h"
#include "reprise/store/scope.h"

namespace reprise::store {

/// What files and journals keep of a study, besides its plan.
struct StoredStudy {
  study::Source source;
  std::string resolved;
  std::vector<int> kept;
  int numerics_version = 0;
};

/// From the resolved text, so that today's defaults play no part.
study::Study restore_study(const StoredStudy& stored);

/// A study, its plan and a shard's runs, for the journal. Equal scopes give equal bytes.
Bytes pack_scope(const Scope& scope);
Scope unpack_scope(ByteView bytes);

}  // namespace reprise::store
