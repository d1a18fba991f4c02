#pragma once

#include "reprise/reference/reference.h"

namespace reprise::reference {

/// From a problem's `exact`. Where that has no value but a limit, as sin(r)/r at 0, the limit.
Reference exact_reference(const problem::Problem& problem);

}  // namespace reprise::reference
