#include "reprise/store/catalog.h"

#include <utility>

namespace reprise::store {

Catalog::Catalog(study::Study loaded) : study(std::move(loaded)), plan(study::make_plan(study)) {
  index_plan();
}

Catalog::Catalog(study::Study loaded, study::Plan stored, int numerics)
    : study(std::move(loaded)), plan(std::move(stored)), numerics_version(numerics) {
  index_plan();
}

void Catalog::index_plan() {
  kinds_.reserve(plan.kinds.size());
  next_twin_.assign(plan.kinds.size(), -1);
  is_start_.resize(plan.kinds.size());
  const int listed = int(plan.listed);
  for (int index = int(plan.kinds.size()) - 1; index >= 0; --index) {
    const study::Kind& kind = plan.kinds[index];
    if (kind.twin == index) kinds_.emplace(kind.identity, index);
    if (kind.is_import()) is_start_[kind.twin] = true;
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

}  // namespace reprise::store
