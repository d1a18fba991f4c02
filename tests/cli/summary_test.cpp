#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "records.h"
#include "support.h"

namespace reprise::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Record only(std::vector<Record> records, const Record& wanted) {
  std::erase_if(records,
                [&](const Record& record) { return !std::ranges::includes(record, wanted); });
  EXPECT_EQ(records.size(), 1);
  return records.at(0);
}

double middle(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// Runs a study of three decays, the third of which grows.
class Summary : public ::testing::Test {
 protected:
  static constexpr int seeds = 15;
  static constexpr int epochs = 400;

  Outcome run(const std::string& transfers, Arguments options = {}, int ranks = 0,
              const std::string& file = "out.h5") const {
    folder_.write("study.toml", R"toml(
      study = { methods = ["trial"], seeds = 15, epochs = 400 }
      [problem.a]
      unknowns = ["u"]
      domain = ["0 <= t <= 2"]
      equations = ["u' = -k*u"]
      conditions = ["u(0) = 1"]
      parameters = { k = 2 }
      [problem.b]
      extends = "a"
      parameters = { k = 2.1 }
      [problem.c]
      extends = "a"
      parameters = { k = -0.5 }
      [[transfer]]
      targets = ["a"]
      )toml" + transfers);
    options.insert(options.begin(), {"run", "study.toml", "-o", file});
    Outcome outcome = folder_.run(options, ranks);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }

  std::vector<Record> table(const std::string& command = "summary") const {
    return records_of(folder_.run({command, "out.h5", "--csv"}).out);
  }

  std::vector<std::vector<double>> curves(const std::string& source) const {
    const std::vector<double> rms = folder_.numbers("out.h5", "rms");
    const auto sources = folder_.strings("out.h5", "source");
    const auto targets = folder_.strings("out.h5", "target");
    std::vector<std::vector<double>> found;
    for (std::size_t run = 0; run < sources.size(); ++run) {
      if (sources[run] != source || targets[run] != "a") continue;
      found.emplace_back(rms.begin() + run * (epochs + 1), rms.begin() + (run + 1) * (epochs + 1));
    }
    return found;
  }

  Folder folder_;
};

TEST_F(Summary, FollowsTheDefinitionsAndIsStoredAndPrintedByRun) {
  const Outcome ran = run("sources = ['b']");
  EXPECT_EQ(ran.out, folder_.run({"summary", "out.h5"}).out);
  const auto scratch = curves("scratch");
  const auto reuse = curves("b");
  std::vector<double> early;
  double gain = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    early.push_back(scratch.at(seed)[epochs / 10]);
    for (int epoch = 0; epoch <= epochs / 10; ++epoch) {
      gain += std::log10(scratch[seed][epoch] / reuse.at(seed)[epoch]) / seeds / 41;
    }
  }
  const auto cost = [level = middle(early)](const std::vector<std::vector<double>>& runs) {
    std::vector<double> costs;
    for (const std::vector<double>& curve : runs) {
      int from = epochs + 1;
      while (from > 0 && curve[from - 1] <= level) --from;
      costs.push_back(1 + from);
    }
    return middle(costs);
  };
  const Record row = only(table(), {{"source", "b"}});
  EXPECT_DOUBLE_EQ(std::stod(row.at("early_speedup")), cost(scratch) / cost(reuse));
  EXPECT_NEAR(std::stod(row.at("gain")), gain, 1e-6);
  EXPECT_EQ(row.at("early_verdict"), "helps");
  EXPECT_EQ(folder_.numbers("out.h5", "summary_gain").back(), std::stod(row.at("gain")));
  EXPECT_EQ(folder_.strings("out.h5", "summary_verdict").back(), row.at("verdict"));
}

TEST_F(Summary, ExplainsJustTheColumnsThatItShows) {
  const std::string text = run("sources = ['b']").out;
  const std::string legend = text.substr(text.find("What the columns mean"));
  for (const std::string title : {"relative error", "residual ratio", "gain", "targets to repay"}) {
    EXPECT_LT(text.find(title), text.size() - legend.size()) << title;
    EXPECT_THAT(legend, HasSubstr("\n  " + title + "  "));
  }
  for (const char* title : {"diverged", "set-up", "epoch cost", "spread"})
    EXPECT_THAT(text, Not(HasSubstr(title)));
}

TEST_F(Summary, ClassesRefuseAFileOfSolve) {
  run("sources = ['b']", {"--set", "study.epochs=1"});
  ASSERT_EQ(folder_.run({"solve", "study.toml", "--problem", "a", "-o", "a.h5"}).status, 0);
  const Outcome outcome = folder_.run({"classes", "a.h5"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("this file of `solve`"));
}

TEST_F(Summary, GivesNoVerdictOnScratchAgainstItself) {
  run("sources = ['b']\nsource_epochs = 0");
  const Record row = only(table(), {{"source", "b"}});
  EXPECT_EQ(row.at("verdict"), "unclear");
  EXPECT_EQ(row.at("gain"), "0");
  EXPECT_EQ(row.at("final_speedup"), "1");
}

TEST_F(Summary, StatesItsResolutionAndTakesATargetError) {
  run("sources = ['b']", {"--set", "output.record=7", "--set", "study.target_error=0.02"});
  EXPECT_THAT(folder_.run({"summary", "out.h5"}).out,
              AllOf(HasSubstr("7 apart"), HasSubstr("speed-up at 0.02")));
  EXPECT_THAT(folder_.run({"summary", "out.h5", "--target-error", "1e-30"}).out,
              HasSubstr("not reached"));
  const Outcome refused = folder_.run({"summary", "out.h5", "--target-error", "0"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("above 0"));
}

TEST_F(Summary, SaysNotSolvedInPlaceOfASpeedUp) {
  const Outcome ran =
      run("sources = ['b']",
          {"--set", "problem.a.equations=[\"u' = 40*cos(40*t)\"]", "--set", "network.hidden=[2]"});
  EXPECT_THAT(ran.out, AllOf(HasSubstr("not solved"), HasSubstr("too few points"),
                             HasSubstr("`reprise tune")));
  const Record row = only(table(), {{"source", "b"}});
  EXPECT_EQ(row.at("verdict"), "not solved");
  EXPECT_EQ(row.at("early_speedup") + row.at("final_speedup"), "");
}

TEST_F(Summary, SaysWhenTheCurvesMissTheError) {
  const Outcome ran =
      run("sources = ['b']", {"--set", "problem.a.equations=[\"u' = k + 0.1*k*pi*sin(9*pi*t)\"]",
                              "--set", "error.points=training"});
  EXPECT_THAT(ran.out, AllOf(HasSubstr("under-resolved"), HasSubstr("too few points")));
}

TEST_F(Summary, SaysWhenSeedsAreTooFewForAVerdict) {
  const auto advice = HasSubstr("study.seeds to 7");
  EXPECT_THAT(run("sources = ['b']", {"--set", "study.seeds=6"}).out, HasSubstr("too few seeds"));
  EXPECT_THAT(folder_.run({"check", "study.toml", "--set", "study.seeds=6"}).err, advice);
  EXPECT_EQ(folder_.run({"check", "study.toml", "--set", "study.seeds=7"}).err, "");
}

TEST_F(Summary, ChargesAChainForAllItsEarlierLinks) {
  run("sources = ['b']\n[[transfer]]\nchain = ['a', 'c', 'b', 'a']\nreuse = 'refit'");
  const auto link = [&](const std::string& source, const std::string& column) {
    return std::stod(only(table(), {{"source", source}, {"reuse", "refit"}}).at(column));
  };
  EXPECT_EQ(link("a", "library_epochs"), epochs);
  EXPECT_NEAR(link("b", "library_epochs"),
              3 * epochs + link("a", "setup_epochs") + link("c", "setup_epochs"), 1e-6);
}

TEST_F(Summary, RanksByTheResidualWithoutAReference) {
  // No real function meets this equation.
  const Outcome ran = run("sources = ['b']", {"--set", "problem.a.equations=[\"u'^2 = -k\"]"});
  EXPECT_THAT(ran.out, HasSubstr("compared by the residual"));
  const Record row = only(table(), {{"source", "b"}});
  const Record scratch = only(table(), {{"source", "scratch"}, {"target", "a"}});
  EXPECT_EQ(row.at("median_final_rms") + row.at("gain"), "");
  EXPECT_DOUBLE_EQ(
      std::stod(row.at("error_ratio")),
      std::stod(row.at("median_final_residual")) / std::stod(scratch.at("median_final_residual")));
}

TEST_F(Summary, CountsDivergedRuns) {
  run("sources = ['b']", {"--set", "optimizer={name='adam', learning_rate=1e300}"});
  const Record row = only(table(), {{"source", "b"}});
  EXPECT_EQ(row.at("diverged"), "15");
  EXPECT_EQ(row.at("median_final_rms"), "inf");
  EXPECT_EQ(row.at("mean_final_rms"), "inf");
  EXPECT_EQ(row.at("final_speedup"), "");
}

TEST_F(Summary, SaysThatAShardIsOne) {
  run("sources = ['b']", {"--shard", "1/2"});
  EXPECT_THAT(folder_.run({"summary", "out.h5"}).out, HasSubstr("shard 1/2"));
  EXPECT_THAT(folder_.run({"classes", "out.h5"}).err, HasSubstr("shard 1/2"));
}

TEST_F(Summary, ChargesEveryWayOfReuseAlikeOnAnyNumberOfRanks) {
  const std::string transfers =
      "sources = ['b', 'c']\nreuse = ['guarded', 'refit', 'auto', 'evolve']";
  run(transfers);
  run(transfers, {}, 3, "ranks.h5");
  EXPECT_THAT(folder_.differences("out.h5", "ranks.h5"), ::testing::IsEmpty());
  const Record chosen = only(table(), {{"reuse", "auto"}});
  EXPECT_GT(std::stod(chosen.at("early_cost")), std::stod(chosen.at("setup_epochs")));
  EXPECT_GT(std::stod(chosen.at("setup_epochs")), 10);
  EXPECT_EQ(chosen.at("library_epochs"), "800");
  EXPECT_EQ(chosen.at("chosen_source"), "b");
  EXPECT_GT(std::stod(only(table(), {{"reuse", "evolve"}}).at("library_epochs")), 1e4);
  EXPECT_GT(
      std::stod(only(table(), {{"reuse", "refit"}, {"source", "scratch"}}).at("setup_epochs")), 0);
}

TEST_F(Summary, ClassesScoreEveryPairAndPartTheUnlike) {
  run("sources = ['b', 'c']");
  const std::vector<Record> links = table("classes");
  EXPECT_EQ(links.size(), 9);
  const Record near = only(links, {{"source", "b"}, {"target", "a"}});
  const Record far = only(links, {{"source", "c"}, {"target", "a"}});
  EXPECT_EQ(near.at("gain"), only(table(), {{"source", "b"}}).at("gain"));
  EXPECT_GT(std::stod(near.at("score")), std::stod(far.at("score")));
  EXPECT_EQ(near.at("source_class"), near.at("target_class"));
  EXPECT_NE(far.at("source_class"), far.at("target_class"));
  EXPECT_EQ(only(links, {{"source", "a"}, {"target", "b"}}).at("gain"), "");
  EXPECT_THAT(folder_.run({"classes", "out.h5"}).out,
              AllOf(HasSubstr("representative\n"), Not(HasSubstr("nan"))));
}

}  // namespace
}  // namespace reprise::testing
