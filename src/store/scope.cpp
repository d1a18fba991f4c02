#include "reprise/store/scope.h"

#include <algorithm>
#include <utility>

namespace reprise::store {

int Scope::row_of(int kind, std::size_t seed_index) const {
  const study::Plan& plan = catalog->plan;
  if (kind < 0 || kind >= int(plan.listed)) return -1;
  const std::uint32_t run = kind * plan.seeds + seed_index;
  if (runs.size() == plan.run_count()) return int(run);
  const auto found = std::ranges::lower_bound(runs, run);
  return found != runs.end() && *found == run ? int(found - runs.begin()) : -1;
}

std::size_t Scope::rows_filled(std::uint32_t trained_run) const {
  const std::size_t seeds = catalog->plan.seeds;
  std::size_t rows = 0;
  for (int kind = int(trained_run / seeds); kind >= 0; kind = catalog->next_twin(kind)) {
    if (row_of(kind, trained_run % seeds) >= 0) ++rows;
  }
  return rows;
}

Scope scope_of(std::shared_ptr<const Catalog> catalog, study::Shard shard) {
  std::vector<std::uint32_t> runs = study::runs_of(catalog->study, catalog->plan, shard);
  return {std::move(catalog), shard, std::move(runs)};
}

}  // namespace reprise::store
