#include "reprise/store/scope.h"

#include <algorithm>
#include <utility>

namespace reprise::store {

Catalog::Catalog(study::Study loaded)
    : study(std::move(loaded)),
      plan(study::make_plan(study)),
      kinds_(plan.kinds.size()),
      next_twin_(plan.kinds.size(), -1),
      is_start_(plan.kinds.size()) {
  const int listed = int(plan.listed);
  for (int index = int(plan.kinds.size()) - 1; index >= 0; --index) {
    const study::Kind& kind = plan.kinds[index];
    if (kind.twin == index) kinds_.emplace(kind.identity, index);
    if (index >= listed) continue;
    if (kind.twin != index) next_twin_[index] = std::exchange(next_twin_[kind.twin], index);
    for (const int source : plan.sources(kind)) {
      if (plan.kinds[source].twin >= listed) is_start_[plan.kinds[source].twin] = true;
    }
  }
  for (int index = 0; index < std::ssize(study.seeds); ++index) {
    if (study.seeds[index] != index) moved_seeds_.emplace(study.seeds[index], index);
  }
}

int Catalog::kind_of(std::uint64_t identity) const {
  const auto found = kinds_.find(identity);
  return found == kinds_.end() ? -1 : found->second;
}

std::optional<std::uint32_t> Catalog::run_of(std::uint64_t identity, std::int64_t seed) const {
  const int kind = kind_of(identity);
  if (kind < 0) return std::nullopt;
  if (std::size_t(seed) < plan.seeds && study.seeds[seed] == seed)
    return plan.trained_run(kind, seed);
  const auto moved = moved_seeds_.find(seed);
  if (moved == moved_seeds_.end()) return std::nullopt;
  return plan.trained_run(kind, moved->second);
}

int Scope::row_of(int kind, std::size_t seed_index) const {
  const study::Plan& plan = catalog->plan;
  if (kind < 0 || kind >= int(plan.listed)) return -1;
  const std::uint32_t run = kind * plan.seeds + seed_index;
  if (runs.size() == plan.run_count()) return int(run);
  const auto found = std::ranges::lower_bound(runs, run);
  return found != runs.end() && *found == run ? int(found - runs.begin()) : -1;
}

bool Scope::holds(std::uint32_t trained_run) const {
  const std::size_t seeds = catalog->plan.seeds;
  for (int kind = int(trained_run / seeds); kind >= 0; kind = catalog->next_twin(kind)) {
    if (row_of(kind, trained_run % seeds) >= 0) return true;
  }
  return false;
}

Scope scope_of(std::shared_ptr<const Catalog> catalog, study::Shard shard) {
  std::vector<std::uint32_t> runs = study::runs_of(catalog->study, catalog->plan, shard);
  return {std::move(catalog), shard, std::move(runs)};
}

}  // namespace reprise::store
