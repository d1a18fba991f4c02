#pragma once

#include <vector>

namespace reprise::study {

/// The epochs that `output.record` keeps. Both rise from 0 to `epochs`.
std::vector<int> every_nth_epoch(int epochs, int step);
std::vector<int> log_epochs(int epochs);

}  // namespace reprise::study
