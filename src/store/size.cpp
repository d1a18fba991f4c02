#include "reprise/store/size.h"

#include <algorithm>

#include "reprise/store/batch.h"

namespace reprise::store {

double row_bytes(const study::Study& study, std::size_t weights) {
  constexpr double columns = 140, strings = 250;
  return columns + strings + 2.0 * sizeof(double) * weights +
         3.0 * sizeof(float) * study.schedule.kept.size();
}

double result_bytes(const study::Study& study, const study::Plan& plan) {
  std::uint32_t weights = 0;
  for (const study::Kind& kind : plan.kinds) {
    if (kind.baseline < 0) weights = std::max(weights, layout_of(study, kind).weights);
  }
  return plan.run_count() * row_bytes(study, weights);
}

}  // namespace reprise::store
