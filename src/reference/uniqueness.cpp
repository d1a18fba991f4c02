#include "reprise/reference/uniqueness.h"

namespace reprise::reference {

void check_uniqueness(const problem::Problem&) {}

}  // namespace reprise::reference
