#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "records.h"
#include "support.h"

namespace reprise::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;

/// Studies whose errors, statuses or advice are easy to get wrong.
class Diagnosis : public ::testing::Test {
 protected:
  /// The summary's rows.
  std::vector<Record> run(const std::string& study, const Arguments& overrides = {}) {
    folder_.write("study.toml", study);
    Arguments arguments{"run", "study.toml", "-o", "out.h5", "--force"};
    for (const std::string& each : overrides) arguments.insert(arguments.end(), {"--set", each});
    ran_ = folder_.run(arguments);
    EXPECT_EQ(ran_.status, 0) << ran_.err;
    return records_of(folder_.run({"summary", "out.h5", "--csv"}).out);
  }

  static double number(const Record& row, const std::string& column) {
    return std::stod(row.at(column));
  }

  Folder folder_;
  Outcome ran_;
};

TEST_F(Diagnosis, KelvinAndCelsiusGiveTheSameStudy) {
  const std::string slab = R"toml(
    study = { seeds = 3, epochs = 60 }
    [problem.slab]
    unknowns = ["T"]
    domain = ["0 <= x <= 0.2", "0 <= t <= 86400"]
    equations = ["T_t = 5e-7*T_xx"]
    conditions = ["T(x, 0) = mean", "T(0, t) = mean + 8*sin(pi*t/86400)^2", "T(0.2, t) = mean"]
    parameters.mean = 0)toml";
  const std::vector<Record> celsius = run(slab);
  const std::vector<Record> kelvin = run(slab, {"problem.slab.parameters.mean=273.15"});
  for (std::size_t i = 0; i < 2; ++i) {
    EXPECT_NEAR(number(kelvin[i], "relative_error") / number(celsius[i], "relative_error"), 1,
                1e-6);
    EXPECT_EQ(kelvin[i].at("verdict"), celsius[i].at("verdict"));
  }
  EXPECT_EQ(kelvin[0].at("verdict"), "not solved");
}

TEST_F(Diagnosis, AnUnknownThatIsZeroCanBeSolved) {
  const std::string pair = R"toml(
    study = { seeds = 3, epochs = 50 }
    optimizer.name = "lm"
    [problem.pair]
    unknowns = ["u", "v"]
    domain = ["0 <= x <= 1"]
    equations = ["u'' = v - 2", "v'' = u - x*(1 - x)"]
    conditions = ["u(0) = 0", "u(1) = 0", "v(0) = 0", "v(1) = 0"])toml";
  const std::vector<Record> computed = run(pair);
  const std::vector<Record> exact = run(pair, {"problem.pair.exact=['x*(1 - x)', '0']"});
  for (std::size_t i = 0; i < 2; ++i) {
    EXPECT_EQ(computed[i].at("verdict"), "");
    EXPECT_NEAR(number(computed[i], "relative_error") / number(exact[i], "relative_error"), 1, 0.1);
  }
}

TEST_F(Diagnosis, TheUnseenResidualIsTakenBetweenTheTrainingPoints) {
  // The source is 0 at every 1,000th of the domain, and has an RMS of 0.71.
  const std::vector<Record> rows = run(R"toml(
    study = { methods = "trial", seeds = 1, epochs = 50 }
    [problem.ripple]
    unknowns = ["u"]
    domain = ["0 <= x <= 1"]
    equations = ["u' = sin(1000*pi*x)"]
    conditions = ["u(0) = 0"]
    exact = "(1 - cos(1000*pi*x))/(1000*pi)"
    points = 1001)toml");
  EXPECT_NEAR(number(rows[0], "median_final_residual"), std::sqrt(0.5), 0.01);
}

TEST_F(Diagnosis, TheUnseenResidualLeavesOutAPoleThatRoundingHides) {
  const std::vector<Record> rows = run(R"toml(
    study = { methods = "trial", seeds = 1, epochs = 200 }
    [problem.globe]
    unknowns = ["u"]
    domain = ["0 <= a <= pi", "0 <= t <= 0.2"]
    equations = ["u_t = u_aa + cot(a)*u_a"]
    conditions = ["u(a, 0) = cos(a)"]
    exact = "exp(-2*t)*cos(a)")toml");
  EXPECT_LT(number(rows[0], "median_final_residual"), 10);
  EXPECT_THAT(ran_.err, Not(HasSubstr("too few")));
}

TEST_F(Diagnosis, TellsAnotherBranchFromAFailure) {
  const std::string mode = R"toml(
    study = { methods = "trial", seeds = 8, epochs = 300 }
    optimizer.name = "lm"
    [problem.mode]
    unknowns = ["y", "k", "n"]
    domain = ["0 <= x <= 1"]
    equations = ["-y''/2 = k*y", "k' = 0", "n' = y^2"]
    conditions = ["y(0) = 0", "y(1) = 0", "n(0) = 0", "n(1) = 1"])toml";
  const Record free = run(mode).at(0);
  EXPECT_GT(number(free, "other_branch"), 0);
  EXPECT_NE(free.at("verdict"), "not solved");
  EXPECT_THAT(free.at("diagnosis"), AllOf(HasSubstr("another branch"), HasSubstr("`guess`")));
  const Record guided = run(mode, {"problem.mode.guess=['1.4*sin(pi*x)', '5', 'x']"}).at(0);
  EXPECT_LT(number(guided, "relative_error"), 1e-3);
  EXPECT_EQ(run(mode, {"study.epochs=1"}).at(0).at("verdict"), "not solved");
}

TEST_F(Diagnosis, ARunWithoutAGradientHasNotConverged) {
  const std::string root = R"toml(
    study = { methods = "trial", seeds = 2, epochs = 100 }
    [problem.root]
    unknowns = ["u"]
    domain = ["0 <= x <= 1"]
    equations = ["u'' = 2 + sqrt(abs(u))"]
    conditions = ["u(0) = 0", "u(1) = 0"])toml";
  for (const std::string name : {"lbfgs", "lm", "rprop+"}) {
    EXPECT_THAT(run(root, {"optimizer.name=" + name}).at(0).at("diagnosis"),
                AllOf(HasSubstr("sqrt(abs(u)) has an infinite slope"), HasSubstr("midpoints")));
    EXPECT_THAT(folder_.strings("out.h5", "status"),
                Each(name == "rprop+" ? "diverged" : "no gradient"))
        << name;
  }
  EXPECT_LT(number(run(root, {"problem.root.grid=midpoints"}).at(0), "relative_error"), 0.05);
}

TEST_F(Diagnosis, NamesThePowerWhoseBaseWentNegative) {
  const std::string drain = R"toml(
    study = { methods = "penalty", seeds = 8, epochs = 500 }
    [problem.drain]
    unknowns = ["h"]
    domain = ["0 <= t <= 1"]
    equations = ["h' = (9 - h)^0.5/30 - h^1.5"]
    conditions = ["h(0) = 1"])toml";
  const Record row = run(drain).at(0);
  EXPECT_GT(number(row, "diverged"), 0);
  EXPECT_THAT(row.at("diagnosis"), HasSubstr("h^1.5 has no value, since its base h went negative"));
  EXPECT_THAT(ran_.out, HasSubstr("h^1.5"));
  const Record mended =
      run(drain, {"problem.drain.equations=\"h' = (9 - h)^0.5/30 - abs(h)^1.5\""})[0];
  EXPECT_EQ(mended.at("diverged") + mended.at("diagnosis"), "0");
}

TEST_F(Diagnosis, AdvisesMorePointsWhereTheyAreTooFew) {
  const std::string spring = R"toml(
    study = { methods = "penalty", seeds = 3, epochs = 500 }
    [problem.spring]
    unknowns = ["y"]
    domain = ["0 <= t <= 0.5"]
    equations = ["y'' + 12*y' + 4000*y = 0"]
    conditions = ["y(0) = 0.002", "y'(0) = 0"])toml";
  EXPECT_THAT(
      run(spring).at(0).at("diagnosis"),
      AllOf(HasSubstr("too few points"), HasSubstr("points = [100]"), Not(HasSubstr("lm"))));
  const Record advised = run(spring, {"problem.spring.points=100", "optimizer.name=lm",
                                      "network={hidden=[20], activation='tanh'}"})[0];
  EXPECT_LT(number(advised, "relative_error"), 0.01);
}

TEST_F(Diagnosis, ADefaultStudyRunsWhatItCanAndSaysWhy) {
  const std::vector<Record> rows = run(R"toml(
    study = { seeds = 2, epochs = 5 }
    [problem.ball]
    unknowns = ["T"]
    domain = ["0 <= r <= 1", "0 <= t <= 1"]
    equations = ["T_t = T_rr + 2*T_r/r"]
    conditions = ["T(r, 0) = 900", "T_r(0, t) = 0", "-4*T_r(1, t) = 7*(T(1, t) - 300)"])toml");
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].at("method"), "penalty");
  EXPECT_THAT(ran_.err, AllOf(HasSubstr("`trial` is left out"), HasSubstr("corner r = 1, t = 0"),
                              HasSubstr(R"(grid = "midpoints")"), Not(HasSubstr("-2100"))));
  EXPECT_EQ(folder_.run({"eval", "out.h5", "--at", "r=0.5,t=0.5"}).status, 0);
}

}  // namespace
}  // namespace reprise::testing
