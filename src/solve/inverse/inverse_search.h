#pragma once

#include "reprise/solve/solve.h"

namespace reprise::solve {

/// `solve` for a problem that has `fit` or `data`.
Solution solve_inverse(const problem::Problem& given, const Options& options);

}  // namespace reprise::solve
