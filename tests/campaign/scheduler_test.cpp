#include "reprise/campaign/scheduler.h"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "reprise/base/random.h"
#include "support/families.h"
#include "support/studies.h"

namespace reprise::campaign {
namespace {

store::Scope scope_from(const std::string& toml, std::vector<std::string> overrides,
                        study::Shard shard = {}) {
  return store::scope_of(
      std::make_shared<store::Catalog>(support::study_from(toml, std::move(overrides))), shard);
}

/// Plays ranks that finish their tasks in a random order. Returns the ranks that met each target.
std::map<int, std::set<int>> play(const store::Scope& scope, std::set<std::uint32_t>& done,
                                  int ranks, Random& random) {
  const study::Plan& plan = scope.catalog->plan;
  Scheduler scheduler(
      scope, [&](std::uint32_t run) { return done.contains(run); }, ranks);
  std::map<int, std::set<int>> met;
  std::map<int, std::vector<std::uint32_t>> tasks;
  while (scheduler.remaining() > 0) {
    for (int rank = 0; rank < ranks; ++rank) {
      if (tasks.contains(rank)) continue;
      const std::vector<std::uint32_t> runs = scheduler.next(rank, ranks - int(tasks.size()));
      for (const std::uint32_t run : runs) {
        const study::Kind &kind = plan.kinds[run / plan.seeds],
                          &first = plan.kinds[runs[0] / plan.seeds];
        EXPECT_EQ(plan.model_of(kind), plan.model_of(first));
        EXPECT_EQ(kind.epochs, first.epochs);
        for (const int source : plan.sources(kind))
          EXPECT_TRUE(done.contains(plan.trained_run(source, run % plan.seeds)));
        met[kind.target].insert(rank);
        tasks[rank] = runs;
      }
    }
    if (tasks.empty()) throw std::logic_error("no task is ready");
    const auto task = std::next(tasks.begin(), random.below(tasks.size()));
    for (const std::uint32_t run : task->second)
      EXPECT_TRUE(done.insert(run).second) << "trained twice";
    scheduler.finish(task->second, random.uniform(0, 0.1));
    tasks.erase(task);
  }
  return met;
}

TEST(Scheduler, MakesEachMissingRunOnceAndAfterItsSources) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const store::Scope scope = scope_from(
        support::family + support::every_transfer,
        {"study.seeds=" + std::to_string(1 + random.below(20)), "sweep.\"study.penalty\"=[1,2]"},
        {0, 1 + int(random.below(3))});
    const study::Plan& plan = scope.catalog->plan;
    std::set<std::uint32_t> done;
    for (std::uint32_t run = 0; run < plan.kinds.size() * plan.seeds; ++run) {
      if (random.below(4) < seed % 4) done.insert(run);
    }
    play(scope, done, 1 + int(random.below(9)), random);
    for (const std::uint32_t run : scope.runs)
      EXPECT_TRUE(done.contains(plan.trained_run(run / plan.seeds, run % plan.seeds)));
  }
}

TEST(Scheduler, KeepsAProblemOnOneRankWhileThereAreOthers) {
  const store::Scope scope =
      scope_from(support::family + "[problem.v]\nextends='a'\nvary={k={from=4,to=5,count=97}}",
                 {"study.seeds=20"});
  std::set<std::uint32_t> done;
  Random random(1);
  std::size_t references = 0;
  for (const auto& [target, ranks] : play(scope, done, 4, random)) references += ranks.size();
  EXPECT_LE(references, 100 + 4 * 3);
}

TEST(Scheduler, GivesLongRunsOfOneLaneOneAtATime) {
  const store::Scope scope =
      scope_from(support::family, {"study.seeds=50", "optimizer.name=lm", "study.epochs=1000000"});
  Scheduler scheduler(
      scope, [](std::uint32_t) { return false; }, 1);
  EXPECT_EQ(scheduler.next(0, 1).size(), 1);
}

TEST(Scheduler, SharesFewRunsAmongAllRanks) {
  const store::Scope scope =
      scope_from(support::family, {"study.seeds=4", "study.methods=['trial']"});
  Scheduler scheduler(
      scope, [](std::uint32_t) { return false; }, 12);
  for (int rank = 0; rank < 12; ++rank) EXPECT_EQ(scheduler.next(rank, 12 - rank).size(), 1);
}

}  // namespace
}  // namespace reprise::campaign
