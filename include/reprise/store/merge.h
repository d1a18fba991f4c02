#pragma once

#include <filesystem>
#include <span>

#include "reprise/store/table.h"

namespace reprise::store {

/// Joins the shards of a study into the file that running it whole gives. Throws InputError if a
/// part is missing, repeated, unfinished or of another study, or if the output holds other runs.
Results merge(std::span<const std::filesystem::path> parts, const std::filesystem::path& output,
              bool force, const Annotate& annotate);

}  // namespace reprise::store
