#pragma once

#include <array>
#include <functional>
#include <map>

#include "reprise/study/limits.h"
#include "reprise/study/plan.h"

/// Times each part of a run on a reduced copy of its model, and scales it up.
namespace reprise::campaign {

double processor_seconds();
double seconds_of(const std::function<void()>& work);

/// The kinds that train one family under one setting, method and training, which cost alike.
struct Group {
  const study::Kind* first = nullptr;
  double rough_total = 0;
  std::map<reuse::Reuse, std::size_t> sources{};  // the most that each way in use has
  std::size_t members = 0;                        // of its largest evolution
};

/// In seconds. The first four serve all lanes at once.
struct Timing {
  double set_up = 0, epoch = 0, kept_epoch = 0, final_errors = 0;
  double evolution_round = 0;
  std::array<double, reuse::ways.size()> start{};
  double lanes = 1;
  int converges_after = study::limits::epochs;
};

Timing time_group(const study::Study& study, const Group& group);

}  // namespace reprise::campaign
