#pragma once

#include "reprise/study/plan.h"

namespace reprise::campaign {

/// The processor time that a study is expected to take.
double core_seconds(const study::Study& study, const study::Plan& plan);

}  // namespace reprise::campaign
