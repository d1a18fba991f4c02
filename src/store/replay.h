#pragma once

#include <functional>

#include "state.h"

/// Reading a result file's runs whole, and against their checksums.
namespace reprise::store {

/// Passes all that is intact, as the batches that it could have been made from. Returns how many
/// rows are damaged.
std::size_t for_each_batch(const Results& results, const std::function<void(const Batch&)>& take);

std::size_t count_damaged(const Results& results, Results::Range rows);

}  // namespace reprise::store
