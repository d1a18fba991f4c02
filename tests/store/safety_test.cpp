#include "fixture.h"
#include "reprise/store/merge.h"

namespace reprise::store {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Flips a bit of the first place at which a file holds these bytes.
void damage(const fs::path& path, ByteView bytes) {
  std::string contents = contents_of(path);
  contents.at(contents.find(list_from<std::string>(bytes))) ^= 1;
  std::ofstream(path, std::ios::binary) << contents;
}

TEST_F(Store, TrainsADamagedRunAgainAndCarriesItNowhere) {
  const Scope scope = scope_from(support::family);
  write(out, scope);
  const std::string intact = contents_of(out);
  const train::Run run = made_up_run(scope.catalog->study, scope.catalog->plan.kinds[1], 1);
  for (const ByteView bytes :
       {std::as_bytes(std::span(run.final_weights)), std::as_bytes(std::span(run.e_de)),
        ByteView(std::as_bytes(std::span(&run.errors.rms, 1)))}) {
    damage(out, bytes);
    support::expect_parts(support::refusal_of([&] { Results(out).final_weights(4); }),
                          {"run 4 is damaged"});
    support::expect_parts(support::refusal_of([&] {
                            merge({&out, 1}, folder / "merged.h5", false, {});
                          }),
                          {"1 damaged run"});
    EXPECT_FALSE(fs::exists(folder / "merged.h5"));
    {
      const Ledger ledger(out, {}, scope, false);
      EXPECT_THAT(ledger.warnings(), ElementsAre(HasSubstr("1 damaged run")));
      EXPECT_TRUE(ledger.has(3) && !ledger.has(4) && ledger.has(5));
    }
    write(out, scope);
    EXPECT_TRUE(contents_of(out) == intact);
  }
}

TEST_F(Store, RefusesAFileWhoseMeaningIsDamaged) {
  const Scope scope = scope_from(support::family);
  for (const std::string_view text : {"output 0", "optimizer.grow = 1.2"}) {
    fs::remove(out);
    write(out, scope);
    damage(out, std::as_bytes(std::span(text)));
    support::expect_parts(support::refusal_of([&] { Results{out}; }), {"fails its checksum"});
  }
}

TEST_F(Store, RefusesAnotherVersionOfTheNumericsAndStillReadsIt) {
  const Scope scope = scope_from(support::family);
  const Scope later =
      scope_of(std::make_shared<Catalog>(scope.catalog->study, scope.catalog->plan, 99), {});
  const auto expect_refused = [&](std::size_t runs) {
    const std::string message = refusal(scope);
    support::expect_parts(message, {"version 99 of the numerics", "another path"});
    EXPECT_THAT(message, ::testing::Not(HasSubstr("--force")));
    expect_runs(Results(out), runs);
  };
  begin(later, 2);
  expect_refused(2);
  write(out, later);
  expect_refused(18);
}

TEST_F(Store, KeepsTheModeOfTheFileThatItExtends) {
  write(out, scope_from(support::family));
  const fs::perms mode = fs::perms::owner_read | fs::perms::group_read;
  fs::permissions(out, mode);
  const Scope larger = scope_from(support::family, {"study.seeds=4"});
  begin(larger, 1);
  EXPECT_EQ(fs::status(journal).permissions(), mode | fs::perms::owner_write);
  write(out, larger);
  EXPECT_EQ(fs::status(out).permissions(), mode);
}

TEST_F(Store, AWriterThatLosesItsFolderNeitherCommitsNorRemovesTheJournal) {
  const Scope scope = scope_from(support::family);
  {
    Ledger ledger(out, {}, scope, false);
    add_runs(ledger, scope);
    support::expect_parts(refusal(scope), {"another process is writing"});
    fs::remove_all(folder / "out.h5.partial");
    EXPECT_THAT([&] { ledger.finish({}); },
                ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("taken over")));
  }
  EXPECT_FALSE(fs::exists(out));
  expect_runs(Results(out), 18);
}

}  // namespace
}  // namespace reprise::store
