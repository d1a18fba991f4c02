#pragma once

#include <cstddef>
#include <cstdio>
#include <limits>
#include <string>
#include <vector>

#include "reprise/analysis/summary.h"
#include "reprise/store/table.h"

namespace reprise::analysis {

/// The columns of `summary --csv` that do not name a kind, as datasets `summary_COLUMN` along the
/// kinds of a finished result file. The summary must outlive the table.
store::Table summary_table(const store::Results& results, const Summary& summary);

void print_csv(std::FILE* out, const store::Results& results, const Summary& summary);

/// Tables for a terminal, of at most so many kinds, then what their columns mean, and then the
/// notes.
void print_tables(std::FILE* out, const store::Results& results, const Summary& summary,
                  std::size_t most_kinds = std::numeric_limits<std::size_t>::max());

/// Says that the results are unfinished or a shard; empty if they are whole.
std::string completeness_note(const store::Results& results);

/// Says that a study has too few seeds for any verdict; empty if it has enough.
std::string seeds_warning(const study::Plan& plan);

/// What a reader of the numbers must know, with the keys to change.
std::vector<std::string> notes(const store::Results& results, const Summary& summary);

}  // namespace reprise::analysis
