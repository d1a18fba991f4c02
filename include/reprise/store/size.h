#pragma once

#include <cstddef>

#include "reprise/study/plan.h"

namespace reprise::store {

/// What a run adds to a result file whose widest network has so many weights, to within 5%.
double row_bytes(const study::Study& study, std::size_t weights);

/// The size of a whole study's result file. While the study runs, its journal takes about as much.
double result_bytes(const study::Study& study, const study::Plan& plan);

}  // namespace reprise::store
