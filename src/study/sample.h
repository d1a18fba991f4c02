#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reprise/problem/problem.h"
#include "study/value.h"

namespace reprise::study {

/// A problem's `sample`, as far as it is given.
struct SampleTable {
  Place place;
  std::optional<int> interior, boundary, initial, every;
  problem::SampleKind kind = problem::SampleKind::sobol;
};

template <typename Target>
struct Key;
const std::vector<Key<SampleTable>>& sample_keys();

/// Reads a table's keys over those that are inherited.
void read_sample(const Value& table, SampleTable& sample);

/// Gives a problem that has its conditions the sample, with all that follows from it.
void apply_sample(const SampleTable& sample, problem::Problem& problem);

}  // namespace reprise::study
