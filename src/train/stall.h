#pragma once

#include <span>

#include "reprise/train/objective.h"

namespace reprise::train {

/// Whether rounding holds back a run in single precision, at these weights. The objectives differ
/// in their precision alone, and `exact` is left evaluated there. `stopped` says that the
/// optimiser found no lower loss.
bool has_stalled(Objective& rounded, Objective& exact, const optim::Settings& optimizer,
                 const network::Weights& weights, bool stopped);

}  // namespace reprise::train
