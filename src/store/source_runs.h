#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "reprise/store/results.h"

namespace reprise::store {

/// The runs of another file whose weights a kind imports.
struct SourceRuns {
  int kind = 0;                   // in that file's plan
  bool is_only_run = false;       // of its problem, so that it serves every seed
  std::vector<std::size_t> rows;  // for each of the study's seeds
};

/// Throws InputError if there are none, or if they do not fit the study's network.
SourceRuns find_source_runs(const Results& file, const study::Study& study,
                            const study::Kind& import);

/// Says so if the same weights stand for another function here. Otherwise empty.
std::string scale_warning(const Results& file, const SourceRuns& runs, const study::Study& study,
                          const study::Kind& import);

}  // namespace reprise::store
