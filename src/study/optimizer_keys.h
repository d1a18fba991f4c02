#pragma once

#include <string>
#include <vector>

#include "reprise/optim/settings.h"
#include "study/keys.h"

namespace reprise::study {

/// Over settings that have stages, a constant changes them all, and `name` drops them. `stages`
/// comes last, and each stage starts from the settings as they are then.
const std::vector<Key<optim::Settings>>& optimizer_keys();

std::uint64_t identity_of(const optim::Settings& settings);

/// Whether a value that is not its key's default makes no difference to these settings.
bool is_idle(const Key<optim::Settings>& key, const Value& given, const optim::Settings& settings);

/// Gives the last or only stage the epochs that remain. Throws InputError if none do.
void share_epochs(optim::Settings& settings, int epochs, const Place& place);

/// Reads a table of optimiser keys, which messages call `header`, over other settings.
optim::Settings read_optimizer(const Value& table, const std::string& header,
                               optim::Settings settings, int epochs);

}  // namespace reprise::study
