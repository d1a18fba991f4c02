#pragma once

#include <filesystem>

#include "netcdf.h"

namespace reprise::store {

/// Notes in a file which names are the program's. Call it when all of those are written.
void record_own_names(Netcdf& file);

/// Copies the groups, datasets, links and attributes that a user added to the file that is being
/// replaced. Values along our dimensions move with their runs, seeds or problems.
void copy_user_additions(const std::filesystem::path& from, Netcdf& to);

}  // namespace reprise::store
