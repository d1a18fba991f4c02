#include <gmock/gmock.h>

#include <cmath>
#include <csignal>

#include "records.h"
#include "reprise/store/checkpoints.h"
#include "support.h"
#include "support/processes.h"

namespace reprise::testing {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsNan;

constexpr auto measured_decay = R"toml(
[study]
seeds = 2
epochs = 40

[optimizer]
name = "lm"

[problem.decay]
unknowns = ["c"]
domain = ["0 <= t <= 2"]
equations = ["c' = -k*c"]
conditions = ["c(0) = 1"]
fit = { k = 0.5 }
data = "probes.csv"
)toml";

class Measurements : public ::testing::Test {
 protected:
  Measurements() {
    folder.write("s.toml", measured_decay);
    folder.write("probes.csv", "t,c\n0.5,0.472367\n1,0.223130\n2,0.049787\n");
  }

  static Arguments with_keys(Arguments words, const Arguments& keys) {
    for (const std::string& key : keys) words.insert(words.end(), {"--set", key});
    return words;
  }

  Outcome command(const char* name, const char* output, const Arguments& keys = {},
                  int ranks = 0) const {
    return folder.run(with_keys({name, "s.toml", "-o", output}, keys), ranks);
  }

  Folder folder;
};

TEST_F(Measurements, GiveAConstantUnderBothMethodsAndStayInTheFile) {
  ASSERT_EQ(command("run", "a.h5").status, 0);
  EXPECT_THAT(folder.numbers("a.h5", "fitted"),
              AllOf(::testing::SizeIs(4), Each(DoubleNear(1.5, 0.01))));
  const std::vector<double> curve = folder.numbers("a.h5", "fitted_by_epoch");
  EXPECT_EQ(curve[0], 0.5);
  EXPECT_NEAR(curve[40], folder.numbers("a.h5", "fitted")[0], 1e-6);
  EXPECT_LT(folder.numbers("a.h5", "e_data")[40], 1e-4 * folder.numbers("a.h5", "e_data")[0]);

  ASSERT_EQ(command("run", "ranks.h5", {}, 2).status, 0);
  EXPECT_THAT(folder.differences("a.h5", "ranks.h5"), IsEmpty());
  ASSERT_EQ(command("run", "truth.h5", {"problem.decay.parameters.k=7"}).status, 0);
  EXPECT_EQ(folder.numbers("truth.h5", "final_weights"), folder.numbers("a.h5", "final_weights"));

  folder.write("probes.csv",
               "# again\nc;t;who\n0,472367;0,5;me\n0,223130;1;\n;1,5;me\n0,049787;2;\n");
  const Outcome resaved = command("run", "a.h5");
  EXPECT_THAT(resaved.err, AllOf(HasSubstr("4 of 4 runs already"), HasSubstr("'who' is not used")));
  folder.write("probes.csv", "t,c\n1,0.3\n");
  EXPECT_THAT(command("run", "a.h5").err, HasSubstr("probes.csv has changed"));
  EXPECT_EQ(command("run", "probes.csv").status, 2);

  std::filesystem::remove(folder / "probes.csv");
  EXPECT_THAT(folder.run({"eval", "a.h5", "--at", "t=1", "--show", "k"}).out,
              ::testing::ContainsRegex(",1.(49|50)"));
}

TEST_F(Measurements, AreMadeUpForEachSeedAndSummarised) {
  folder.write("s.toml", std::string(measured_decay) + R"toml(
[problem.made]
extends = "decay"
conditions = ["c(0) = c0"]
parameters = { c0 = 2 }
vary = { k = [1, 2] }
fit = { k = 0.5, c0 = 1 }
data = { count = 30, noise = 0.1 }

[problem.plain]
extends = "decay"
parameters = { k = 1 }
fit = {}
data = []

[[transfer]]
sources = ["plain", "made[k=1]"]
targets = ["made[k=2]"]
)toml");
  ASSERT_EQ(command("run", "grown.h5", {"study.methods=trial"}).status, 0);
  const Outcome whole = command("run", "whole.h5", {"study.methods=trial", "study.seeds=3"});
  EXPECT_THAT(whole.out,
              AllOf(HasSubstr("Fitted c0: trial"), HasSubstr("bias"), HasSubstr("spread")));
  ASSERT_EQ(command("run", "grown.h5", {"study.methods=trial", "study.seeds=3"}).status, 0);
  EXPECT_THAT(folder.differences("whole.h5", "grown.h5"), IsEmpty());

  EXPECT_THAT(folder.strings("whole.h5", "constants"), ElementsAre("c0", "k"));
  const std::vector<double> fitted = folder.numbers("whole.h5", "fitted");
  const auto k_of = [&](int kind, int seed) { return fitted.at((kind * 3 + seed) * 2 + 1); };
  EXPECT_THAT(fitted[0], IsNan());
  EXPECT_THAT(k_of(3, 0), IsNan());
  // Runs of one seed see the same noise, so they agree far better than the seeds do.
  EXPECT_LT(10 * std::abs(k_of(2, 0) - k_of(5, 0)), std::abs(k_of(2, 0) - k_of(2, 1)));
  EXPECT_NEAR(folder.numbers("whole.h5", "summary_fitted_bias_k")[2],
              (k_of(2, 0) + k_of(2, 1) + k_of(2, 2)) / 3 - 2, 1e-12);
}

TEST_F(Measurements, GiveTheSameBitsAfterAStopAtACheckpoint) {
  const Arguments from_a_file{"optimizer.name=rprop+", "study.epochs=12000"};
  const Arguments made_up{"optimizer.name=adam",
                          "study.epochs=4000",
                          "network.hidden=[6, 6]",
                          "problem.decay.parameters.k=1.5",
                          "problem.decay.fit.k={guess=0.5, above=0}",
                          "problem.decay.data={count=30, noise=0.1}"};
  for (Arguments keys : {from_a_file, made_up}) {
    keys.insert(keys.end(), {"study.methods=penalty", "study.seeds=1", "output.record=50",
                             "problem.decay.points=4000"});
    ASSERT_EQ(folder.run(with_keys({"run", "s.toml", "-o", "whole.h5", "--force"}, keys)).status,
              0);

    const Arguments run =
        with_keys({"run", "s.toml", "-o", "a.h5", "--checkpoint-every", "0.1"}, keys);
    const Process process = folder.start(run);
    await(process, [&] { return !store::Checkpoints(folder / "a.h5").keys().empty(); });
    kill(process.id, SIGTERM);
    ASSERT_EQ(process.wait().status, 75);

    EXPECT_THAT(folder.run(run).err, HasSubstr("Resuming 1 run"));
    EXPECT_THAT(folder.differences("a.h5", "whole.h5"), IsEmpty());
    EXPECT_THAT(folder.numbers("a.h5", "fitted"), ElementsAre(DoubleNear(1.5, 0.3)));
    std::filesystem::remove(folder / "a.h5");
  }
}

TEST_F(Measurements, GiveTheWeightsNoCreditForABetterOptimiser) {
  // An untrained source is the same as the control's random weights.
  folder.write("s.toml", std::string(measured_decay) + R"toml(
vary.k = [1.4, 1.5]
[[transfer]]
sources = "decay[k=1.4]"
targets = "decay[k=1.5]"
source_epochs = 0
optimizer.name = "lm"
)toml");
  const Arguments keys{"optimizer.name=adam", "study.methods=trial", "study.seeds=10"};
  ASSERT_EQ(command("run", "a.h5", keys).status, 0);
  const std::vector<Record> rows = records_of(folder.run({"summary", "a.h5", "--csv"}).out);
  const Record &control = rows.at(2), &transfer = rows.at(3);
  EXPECT_EQ(control.at("fitted_verdict_k"), "helps");
  EXPECT_EQ(transfer.at("fitted_ratio_k"), control.at("fitted_ratio_k"));
  EXPECT_EQ(transfer.at("fitted_verdict_k"), "unclear");
}

TEST_F(Measurements, GetAWarningInAnySettingThatCountsThemTwice) {
  const Arguments keys{R"(sweep.problem.decay.data=["probes.csv", ["probes.csv", "probes.csv"]])"};
  EXPECT_THAT(folder.run(with_keys({"check", "s.toml", "--resolved"}, keys)).err,
              HasSubstr("names the column 'c' twice"));
  const Outcome once = folder.run({"check", "s.toml"});
  EXPECT_EQ(once.err, "");
  EXPECT_THAT(once.out, AllOf(HasSubstr("3 values of c, from probes.csv"),
                              HasSubstr("k, starting from 0.5")));
}

TEST_F(Measurements, GiveStandardErrorsOrStatus3InSolve) {
  const Outcome good =
      command("solve", "a.h5", {R"(problem.decay.data={file="probes.csv", sigma=0.01})"});
  EXPECT_EQ(good.status, 0) << good.err;
  EXPECT_THAT(good.out, HasSubstr("k = 1.5 +- 0.029"));
  EXPECT_THAT(folder.numbers("a.h5", "fitted_error"), ElementsAre(DoubleNear(0.0294, 1e-4)));

  const Outcome product =
      command("solve", "b.h5",
              {R"(problem.decay.equations=["c' = -a*b*c"])", "problem.decay.fit={a=1, b=1}"});
  EXPECT_EQ(product.status, 3);
  EXPECT_THAT(product.err,
              HasSubstr("cannot tell a and b apart: they enter only as the product a*b = 1.5"));

  const Outcome wrong = command("solve", "c.h5",
                                {R"(problem.decay.data={file="probes.csv", sigma=0.001})",
                                 R"(problem.decay.equations=["c' = -k*c^2"])"});
  EXPECT_EQ(wrong.status, 3);
  EXPECT_THAT(wrong.err, HasSubstr("does not fit the data"));
}

TEST_F(Measurements, NameTheCauseOfBadInput) {
  const auto expect = [&](const Arguments& keys, const char* csv, const char* part) {
    Arguments full;
    for (const std::string& key : keys) full.push_back("problem.decay." + key);
    folder.write("probes.csv", csv);
    const Outcome outcome = command("run", "a.h5", full);
    EXPECT_EQ(outcome.status, 2) << part;
    EXPECT_THAT(outcome.err, HasSubstr(part));
  };
  const char* good = "t,c\n1,0.2\n";
  expect({}, "t,c\n1,0.2\n2.5,0.1\n", "probes.csv:3: problem decay: t = 2.5 is outside the domain");
  expect({}, "t,c\n1,0.2\n2,low\n", "probes.csv:3: problem decay: c is 'low'");
  expect({}, "t,C\n1,0.2\n", "no column is a formula in the unknowns; there are 'C'");
  expect({}, "t,c,c\n1,0.2,0.3\n", "two columns are named c");
  expect({"data=absent.csv"}, good, "cannot read absent.csv");
  expect({R"(data={file="probes.csv", sigma="s"})"}, "t,c,s\n1,0.2,0\n",
         "probes.csv:2: problem decay: s is not");
  expect({"data={count=5}"}, good, "without a true value of k");
  expect({"data={count=5}", "parameters.k=1", "conditions=[]"}, good, "do not fix the solution");
  expect({"data=[]"}, good, "too few measurements and conditions");
  expect({"fit.q=1"}, good, "no equation or condition uses the constant 'q'");
  expect({"fit.k={guess=0, above=0}"}, good, "not within its bounds");
  expect({"exact=exp(-k*t)"}, good, "has no true value");
  expect({R"(equations=["c' = -if(t < k, 1, 2)*c"])"}, good, "moves a jump");
}

}  // namespace
}  // namespace reprise::testing
