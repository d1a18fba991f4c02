#include "reprise/study/shard.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

namespace reprise::study {
namespace {

/// Sources are trained in several shards only if that shortens the longest to this part of it.
constexpr double worthwhile_split = 0.75;

/// Listed kinds are assigned for the first seed, and each further seed moves them on by one
/// shard. So adding seeds moves no run.
struct Assignment {
  std::vector<int> shard;  // of each listed kind
  double longest = 0;      // the cost of the fullest shard
};

/// For each listed kind, the first baseline of the kinds that it is tied to.
std::vector<int> group_kinds(const Plan& plan, bool with_sources) {
  std::vector<int> parent(plan.kinds.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int kind) {
    while (parent[kind] != kind) kind = parent[kind] = parent[parent[kind]];
    return kind;
  };
  const auto tie = [&](int a, int b) {
    const auto [low, high] = std::minmax({root(a), root(b)});
    parent[high] = low;
  };
  for (int index = 0; index < std::ssize(plan.kinds); ++index) {
    const Kind& kind = plan.kinds[index];
    tie(index, plan.model_of(kind));
    if (kind.baseline >= 0) tie(index, plan.kinds[kind.baseline].twin);
    // A combination cannot be evaluated without its sources.
    if (!with_sources && kind.reuse != reuse::Reuse::basis) continue;
    for (const int source : plan.sources(kind)) {
      if (!plan.kinds[source].is_import()) tie(index, source);
    }
  }
  std::vector<int> groups(plan.listed);
  for (int index = 0; index < std::ssize(groups); ++index) groups[index] = root(index);
  return groups;
}

/// What each shard trains for the first seed, with the sources that it lacks.
std::vector<double> loads(const Plan& plan, std::span<const double> costs,
                          const Assignment& assignment, int count) {
  std::vector<std::vector<int>> waiting(count);
  for (int kind = 0; kind < int(plan.listed); ++kind)
    waiting[assignment.shard[kind]].push_back(kind);
  std::vector<double> load(count);
  std::vector<int> counted_in(plan.kinds.size(), -1);
  for (int shard = 0; shard < count; ++shard) {
    for (std::vector<int>& stack = waiting[shard]; !stack.empty();) {
      const int kind = plan.kinds[stack.back()].twin;
      stack.pop_back();
      if (std::exchange(counted_in[kind], shard) == shard) continue;
      load[shard] += costs[kind];
      std::ranges::copy(plan.sources(plan.kinds[kind]), std::back_inserter(stack));
    }
  }
  return load;
}

double longest_over_seeds(const std::vector<double>& load, std::size_t seeds) {
  const std::size_t count = load.size(), extra = seeds % count;
  double window = std::accumulate(load.begin(), load.begin() + extra, 0.0), most = window;
  for (std::size_t first = 0; first < count; ++first) {
    window += load[(first + extra) % count] - load[first];
    most = std::max(most, window);
  }
  const std::size_t full_turns = seeds / count;
  return most + std::accumulate(load.begin(), load.end(), 0.0) * double(full_turns);
}

/// Gives each group, costliest first, to the emptiest shard.
Assignment assign_groups(const Plan& plan, std::span<const double> costs, int count,
                         bool with_sources) {
  const std::vector<int> groups = group_kinds(plan, with_sources);
  std::vector<double> group_cost(plan.listed);
  std::vector<int> order;
  for (int kind = 0; kind < int(plan.listed); ++kind) {
    if (plan.kinds[kind].twin == kind) group_cost[groups[kind]] += costs[kind];
    if (groups[kind] == kind) order.push_back(kind);
  }
  std::ranges::stable_sort(order, std::greater(), [&](int group) { return group_cost[group]; });

  using Load = std::pair<double, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> emptiest;
  for (int shard = 0; shard < count; ++shard) emptiest.emplace(0, shard);
  Assignment assignment{std::vector<int>(plan.listed)};
  for (const int group : order) {
    const auto [load, shard] = emptiest.top();
    emptiest.pop();
    emptiest.emplace(load + group_cost[group], shard);
    assignment.shard[group] = shard;
  }
  for (std::size_t kind = 0; kind < plan.listed; ++kind)
    assignment.shard[kind] = assignment.shard[groups[kind]];
  assignment.longest = longest_over_seeds(loads(plan, costs, assignment, count), plan.seeds);
  return assignment;
}

}  // namespace

std::vector<std::uint32_t> runs_of(const Study& study, const Plan& plan, Shard shard,
                                   double (*cost)(const Study&, const Kind&)) {
  std::vector<std::uint32_t> runs;
  if (shard.count == 1) {
    runs.resize(plan.run_count());
    std::iota(runs.begin(), runs.end(), 0);
    return runs;
  }
  std::vector<double> costs(plan.kinds.size());
  std::ranges::transform(plan.kinds, costs.begin(),
                         [&](const Kind& kind) { return cost(study, kind); });
  const Assignment whole = assign_groups(plan, costs, shard.count, true);
  const Assignment split = assign_groups(plan, costs, shard.count, false);
  const Assignment& assignment = split.longest < worthwhile_split * whole.longest ? split : whole;
  for (std::size_t kind = 0; kind < plan.listed; ++kind) {
    const std::size_t first = (shard.index - assignment.shard[kind] + shard.count) % shard.count;
    for (std::size_t seed = first; seed < plan.seeds; seed += shard.count) {
      runs.push_back(kind * plan.seeds + seed);
    }
  }
  return runs;
}

}  // namespace reprise::study
