#include "fixture.h"
#include "reprise/store/merge.h"

namespace reprise::store {
namespace {

const std::string pairs_study = support::family + support::all_pairs;
constexpr std::size_t pairs_runs = 3 * 18;

TEST_F(Store, GivesBackEveryRunOfNetworksOfDifferentSizes) {
  write(out, scope_from(pairs_study, {"sweep.network.hidden=[[2], [3, 2]]"}));
  const Results results(out);
  expect_runs(results, 2 * pairs_runs);
  EXPECT_TRUE(results.finished());
  EXPECT_FALSE(std::filesystem::exists(journal));
}

TEST_F(Store, StoresTheRunsOfEqualProblemsOnceAndListsThemForBoth) {
  const Scope scope =
      scope_from(support::family, {"problem.b.parameters.k=1", "problem.b.exact=exp(-t)"});
  begin(scope, 3);
  expect_runs(Results(out), 6);
}

TEST_F(Store, GivesTheSameBytesAfterAnyStops) {
  const Scope scope = scope_from(pairs_study);
  write(folder / "undisturbed.h5", scope);
  for (const std::size_t runs : {0, 1, 20}) begin(scope, runs);
  expect_runs(Results(out), 21);
  write(out, scope);
  EXPECT_TRUE(contents_of(out) == contents_of(folder / "undisturbed.h5"));
}

TEST_F(Store, LosesOnlyTheBatchThatADamagedByteIsIn) {
  const Scope scope = scope_from(pairs_study);
  begin(scope, 1);
  const std::size_t first = std::filesystem::file_size(journal);
  std::filesystem::remove(journal);
  begin(scope, 10);
  const std::string intact = contents_of(journal);
  for (int trial = 0; trial < 50; ++trial) {
    std::string damaged = intact;
    damaged[first + Random(trial).below(intact.size() - first)] ^= 4;
    std::ofstream(journal, std::ios::binary) << damaged;
    expect_runs(Results(out), 9);
  }
}

TEST_F(Store, ExtendsAFileAndRefusesToDropARun) {
  write(out, scope_from(support::family));
  const std::string before = contents_of(out);
  support::expect_parts(refusal(scope_from(support::family, {"study.seeds=2"})),
                        {"6 runs", "seed 2", "study.seeds = 3"});
  EXPECT_TRUE(contents_of(out) == before);

  const Scope larger = scope_from(pairs_study);
  begin(larger, 0);
  expect_runs(Results(out), 18);
  write(out, larger);
  expect_runs(Results(out), pairs_runs);
}

TEST_F(Store, MergesShardsIntoTheWholeFile) {
  std::vector<std::filesystem::path> parts;
  for (int index = 0; index < 4; ++index) {
    write(parts.emplace_back(folder / std::to_string(index)),
          scope_from(pairs_study, {}, {index, 4}));
  }
  write(folder / "whole.h5", scope_from(pairs_study));
  support::expect_parts(
      support::refusal_of([&] { merge(std::span(parts).first(3), out, false, {}); }),
      {"missing: shard 3"});
  merge(parts, out, false, {});
  EXPECT_TRUE(contents_of(out) == contents_of(folder / "whole.h5"));
}

}  // namespace
}  // namespace reprise::store
