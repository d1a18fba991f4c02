// A file and its journal hold what their runs mean, whatever today's code would make of the study.

#include <tuple>

#include "fixture.h"
#include "reprise/expr/calculus.h"
#include "reprise/store/solution.h"

namespace reprise::store {
namespace {

const std::filesystem::path released_files = SOURCE_FOLDER "/tests/data/format1";

void expect_same_plan(const study::Plan& found, const study::Plan& wanted) {
  const auto fields = [](const study::Kind& of) {
    return std::tuple(of.setting, of.method, of.target, of.reuse, of.block, of.source, of.epochs,
                      of.baseline, of.shown_as, of.sources.first, of.sources.count,
                      of.members.first, of.members.count, of.stage, of.identity, of.twin);
  };
  EXPECT_TRUE(std::ranges::equal(found.kinds, wanted.kinds, {}, fields, fields));
  EXPECT_EQ(found.lists, wanted.lists);
  EXPECT_EQ(found.listed, wanted.listed);
  EXPECT_EQ(found.seeds, wanted.seeds);
}

TEST_F(Store, KeepsAPlanAndAShardThatTodaysPlannerWouldNotMake) {
  study::Study study = support::study_from(support::family + support::every_transfer);
  study::Plan plan = study::make_plan(
      study, {[](const study::Kind&, std::size_t index) { return 1000 * (index + 1); }});
  const Scope scope{
      std::make_shared<Catalog>(study, plan, train::numerics_version), {1, 7}, {0, 4, 5, 9}};
  begin(scope, 3);
  const Results unfinished(out);
  expect_same_plan(unfinished.plan(), plan);
  expect_runs(unfinished, 3);
  EXPECT_EQ(unfinished.expected_runs(), 4);
  write(out, scope);
  expect_same_plan(Results(out).plan(), plan);
  expect_runs(Results(out), 4);
}

TEST_F(Store, KeepsTheDefaultsOfItsTime) {
  study::Study study =
      support::study_from(support::family, {"network.activation=sin", "output.record=7"});
  study.source.overrides.clear();  // as if those had been the defaults
  const Scope scope = scope_of(std::make_shared<Catalog>(study), {});
  const auto expect_kept = [&] {
    const Results results(out);
    EXPECT_EQ(results.model(0).shape.activation, network::Activation::sin);
    EXPECT_EQ(results.study().schedule.kept, study.schedule.kept);
    EXPECT_EQ(results.study().source.text, support::family);
  };
  begin(scope, 1);
  expect_kept();
  write(out, scope);
  expect_kept();
}

TEST(ResolvedText, GivesTheSameRunsAsEachShippedStudy) {
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(SOURCE_FOLDER "/studies")) {
    if (entry.path().extension() != ".toml") continue;
    SCOPED_TRACE(entry.path());
    const study::Study written = study::load(study::read_source(entry.path(), {}));
    expect_same_plan(study::make_plan(support::study_from(written.resolved)),
                     study::make_plan(written));
  }
}

// The identity of a run digests the pieces of the boundary and the balances across interfaces, as
// they are derived. If one of these numbers changes, stored results of such problems can no longer
// be extended. Raise train::numerics_version with it, so that the refusal says why.
TEST(Identity, OfShapesAndInterfacesStaysAsFilesHoldIt) {
  const auto identity = [](const std::string& keys) {
    return fingerprint(support::problem_from("unknowns = ['u']\n" + keys));
  };
  EXPECT_EQ(identity(R"toml(
    domain = ["-1 <= x <= 1", "-1 <= y <= 1", "not hole"]
    regions = { hole = "(x - 0.2)^2 + y^2 < 0.3^2", insert = "y > 0.5" }
    equations = ["diff(if(insert, 10, 1)*u_x, x) + diff(if(insert, 10, 1)*u_y, y) = 0"]
    conditions = ["u = 1 on hole", "u_n = 0 on y = -1 or y = 1", "u = 0 on rest"])toml"),
            9926414781378888499U);
  EXPECT_EQ(identity(R"toml(
    domain = ["0 <= x <= 2", "0 <= y <= 2", "0 <= t <= 1",
              "polygon(x, y, (0, 0), (2, 0), (2, 1), (1, 1), (0, 2))"]
    equations = ["u_t = u_xx + u_yy"]
    conditions = ["u(x, y, 0) = 0", "u = t on y = 0 where x < 1", "u_n = 0 on rest"])toml"),
            12524352380531839422U);
  EXPECT_EQ(identity(R"toml(
    domain = ["0 <= x <= 2", "0 <= y <= 1", "y <= 1 - exp(-x) or (x - 0.5)^2 + (y - 0.4)^2 < 0.1"]
    equations = ["u_xx + u_yy = 1"]
    conditions = ["u = 0 on boundary"])toml"),
            11096726094915981353U);
}

TEST_F(Store, KeepsAnyFormBitForBit) {
  using expr::Expr;
  const study::Study study = support::study_from(support::family);
  const study::Setting& setting = study.settings.front();
  train::Model model =
      train::make_model(setting.problems[0], setting.recipe, problem::Method::trial);
  const Expr t = Expr::variable(0);
  Expr factor = pow(t, t) / (t - 1e-310);
  for (const expr::Function& each : expr::functions()) {
    // Written out in full, this would double in length each time.
    factor = -Expr::apply(each.op, factor) * (factor + 0.1 / 3);
  }
  model.form = {factor * Expr::field({}) - Expr::field({0, {2}, {1.0 / 3}})};
  model.problem.grid = problem::GridKind::chebyshev;
  const train::Run run = made_up_run(study, study::make_plan(study).kinds[0], 0);
  SolutionFile(out, {}, 1, false)
      .write(study, std::array{Solved{0, {model, run.final_weights}, run, 1e-3}});

  const Results results(out);
  const train::Model stored = results.model(results.rows()[0].kind);
  EXPECT_EQ(stored.form, model.form);
  EXPECT_EQ(stored.problem.grid, problem::GridKind::chebyshev);
  EXPECT_LT(results.facts(results.rows()[0].kind).form.size(), 2000);
}

TEST(Format1, AJournalAndAFileOfOneStudyAgree) {
  const Results part(released_files / "unfinished.h5"), whole(released_files / "study.h5");
  expect_same_plan(part.plan(), whole.plan());
  EXPECT_EQ(part.expected_runs(), whole.rows().size());
  ASSERT_EQ(part.rows().size(), 64);
  for (std::size_t index = 0; index < part.rows().size(); ++index) {
    const Row& row = part.rows()[index];
    const std::size_t same = whole.rows_of(row.kind).first + row.seed_index;
    EXPECT_EQ(row.errors.steepness, whole.rows()[same].errors.steepness);
    EXPECT_EQ(part.final_weights(index), whole.final_weights(same));
    EXPECT_EQ(part.curves(Curve::e_bc, {index, index + 1}),
              whole.curves(Curve::e_bc, {same, same + 1}));
    EXPECT_EQ(part.model(row.kind).form, whole.model(row.kind).form);
  }
}

TEST_F(Store, LeavesAJournalOfFormat1AsItIs) {
  std::filesystem::copy(released_files / "unfinished.h5.journal", journal);
  support::expect_parts(refusal(scope_from(contents_of(released_files / "study.toml"))),
                        {"release 0.1.0", "another path"});
  EXPECT_EQ(contents_of(journal), contents_of(released_files / "unfinished.h5.journal"));
}

}  // namespace
}  // namespace reprise::store
