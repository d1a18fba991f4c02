#pragma once

#include "reprise/farm/team.h"
#include "reprise/study/study.h"

namespace reprise::campaign {

/// Turns the tasks of a study into sealed batches.
farm::Work make_worker(study::Study study);

}  // namespace reprise::campaign
