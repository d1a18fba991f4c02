#pragma once

#include <cstdint>
#include <vector>

#include "reprise/study/plan.h"

namespace reprise::study {

/// Part `index` of `count`. The whole study is part 0 of 1.
struct Shard {
  int index = 0;
  int count = 1;

  bool operator==(const Shard&) const = default;
};

/// The plan's listed runs that belong to a shard, rising. A run always lies with its baseline,
/// and with its sources unless that would leave the shards far from equal.
std::vector<std::uint32_t> runs_of(const Study& study, const Plan& plan, Shard shard,
                                   double (*cost)(const Study&, const Kind&) = rough_cost);

}  // namespace reprise::study
