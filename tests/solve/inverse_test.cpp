#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "reprise/base/random.h"
#include "reprise/expr/program.h"
#include "reprise/problem/samples.h"
#include "reprise/solve/solve.h"
#include "support/studies.h"

namespace reprise::solve {
namespace {

using ::testing::ElementsAre;

constexpr auto decay_keys = R"toml(
unknowns = ["c"]
domain = ["0 <= t <= 2"]
equations = ["c' = -k*c"]
conditions = ["c(0) = 1"]
fit = { k = 0.3 }
data = "d.csv"
)toml";

Attempt fitted(const std::string& keys, std::vector<std::string> overrides = {},
               const std::string& csv = "", double tolerance = 1e-5) {
  for (std::string& each : overrides) each.insert(0, "problem.p.");
  const study::Study study =
      study::load({"study.toml", "[problem.p]\n" + keys, std::move(overrides), {{"d.csv", csv}}});
  Attempt best = solve(study.settings[0].problems[0], {.tolerance = tolerance, .seconds = 60}).best;
  EXPECT_LE(best.error, tolerance);
  return best;
}

Inference inferred(const std::string& keys, std::vector<std::string> overrides = {},
                   const std::string& csv = "") {
  return fitted(keys, std::move(overrides), csv).inference.value();
}

struct Sampled {
  std::vector<double> times, values;
  std::string csv = "t,c\n";
};

template <typename Curve>
Sampled sampled(int count, double sigma, const Curve& curve) {
  Sampled data{{}, std::vector<double>(count)};
  Random random(3);
  fill_normal(random, data.values);
  for (double& value : data.values) {
    const double t = data.times.emplace_back(2.0 * double(data.times.size() + 1) / count);
    value = curve(t) + sigma * value;
    data.csv += (::testing::Message() << t << "," << value << "\n").GetString();
  }
  return data;
}

double decayed(double t) { return std::exp(-1.5 * t); }

TEST(SolveInverse, AgreesWithRegressionOnTheClosedForm) {
  const Sampled data = sampled(12, 0.02, decayed);
  double k = 1.5, information = 0, squares = 0;
  for (int step = 0; step < 30; ++step) {
    double pull = information = squares = 0;
    for (std::size_t i = 0; i < data.times.size(); ++i) {
      const double model = std::exp(-k * data.times[i]), slope = -data.times[i] * model;
      pull += slope * (data.values[i] - model);
      information += slope * slope;
      squares += std::pow(data.values[i] - model, 2);
    }
    k += pull / information;
  }
  const Estimate unknown = inferred(decay_keys, {}, data.csv).constants[0];
  EXPECT_NEAR(unknown.value, k, 1e-5);
  EXPECT_NEAR(unknown.standard_error / std::sqrt(squares / 11 / information), 1, 1e-3);
  EXPECT_NEAR((unknown.high - unknown.value) / unknown.standard_error, 2.201, 1e-3);

  // Neither the guess nor a weight plays a part, and sigma counts even if the data are clean.
  const std::string with_sigma = R"(data={file="d.csv", sigma=0.02, weight=1e6})";
  const Estimate given =
      inferred(decay_keys, {with_sigma, "fit.k={guess=40, above=0}"}, data.csv).constants[0];
  EXPECT_NEAR(given.value, k, 1e-5);
  EXPECT_NEAR(given.standard_error * std::sqrt(information) / 0.02, 1, 1e-3);
  const Estimate clean =
      inferred(decay_keys, {with_sigma}, sampled(12, 0, decayed).csv).constants[0];
  information = 0;
  for (const double t : data.times) information += std::pow(t * decayed(t), 2);
  EXPECT_NEAR(clean.standard_error * std::sqrt(information) / 0.02, 1, 1e-3);
}

TEST(SolveInverse, TakesDataForConditionsAndConstantsOfAnySize) {
  const Inference found = inferred(
      R"toml(
unknowns = ["c"]
domain = ["0 <= t <= 1e-8"]
equations = ["c' = source - k*c"]
parameters = { k = 2.5e8, source = 1e-3 }
fit = { k = { guess = 1e7, above = 0 }, source = 0 }
data = { count = 12 }
exact = "source/k + 3e-11*exp(-k*t)"
)toml");
  EXPECT_NEAR(found.constants[0].value / 2.5e8, 1, 1e-5);
  EXPECT_NEAR(found.constants[1].value / 1e-3, 1, 1e-5);
  EXPECT_TRUE(found.is_sound());
}

TEST(SolveInverse, FindsTheEigenvalueNearItsGuess) {
  const Inference found = inferred(R"toml(
unknowns = ["u"]
domain = ["0 <= x <= 1"]
equations = ["u'' + lambda*u = 0"]
conditions = ["u(0) = 0", "u(1) = 0", "u'(0) = 1"]
fit = { lambda = 35 }
)toml");
  EXPECT_NEAR(found.constants[0].value, 4 * std::numbers::pi * std::numbers::pi, 1e-6);
}

TEST(SolveInverse, NamesConstantsThatTheDataCannotTellApart) {
  const std::string csv = sampled(20, 0.01, decayed).csv;
  const Inference product =
      inferred(decay_keys, {R"(equations=["c' = s - a*b*c"])", "fit={a=1, b=2, s=0.1}"}, csv);
  EXPECT_THAT(product.confounded, ElementsAre(ElementsAre(0, 1)));
  EXPECT_NEAR(product.constants[0].value * product.constants[1].value, 1.5, 0.1);
  EXPECT_TRUE(std::isinf(product.constants[0].standard_error));
  EXPECT_LT(product.constants[2].standard_error, 0.05);

  // No formula shows these: the size of v can make up for g, and nothing that is measured feels m.
  const Inference hidden = inferred(
      decay_keys,
      {R"(unknowns=["c", "v", "w"])", R"(equations=["c' = -g*v", "v' = -k*v", "w' = m*c"])",
       R"(conditions=["c(0) = 1", "v(0) = v0", "w(0) = 0"])", "fit={g=1, k=1, m=1, v0=1}"},
      csv);
  EXPECT_THAT(hidden.confounded, ElementsAre(ElementsAre(2), ElementsAre(0, 3)));
}

TEST(SolveInverse, SaysWhenTheModelDoesNotFit) {
  const std::string sigma = R"(data={file="d.csv", sigma=0.01})";
  const std::string wrong = sampled(60, 0.01, [](double t) { return 1 / (1 + 3 * t); }).csv;
  EXPECT_TRUE(inferred(decay_keys, {sigma}, wrong).contradicts_sigma);
  EXPECT_TRUE(inferred(decay_keys, {}, wrong).misfits[0].is_systematic);
  const Inference right = inferred(decay_keys, {sigma}, sampled(60, 0.01, decayed).csv);
  EXPECT_TRUE(right.is_sound());
  EXPECT_FALSE(right.misfits[0].is_systematic);
}

// The data pause at c = 0.5 for the latent heat. A network that passes over it biases k.
TEST(SolveInverse, ClaimsNothingPastALatentHeat) {
  const auto paused = [](double t) {
    return std::max(decayed(t), std::min(0.5, decayed(t - 0.02 / (0.5 * 1.5))));
  };
  const study::Study study =
      study::load({"study.toml",
                   std::string("[problem.p]\n") + decay_keys,
                   {R"(problem.p.equations=["(1 + 2e5*exp(-pi*((c - 0.5)*1e7)^2))*c' = -k*c"])"},
                   {{"d.csv", sampled(20, 0.01, paused).csv}}});
  const Solution solution = solve(study.settings[0].problems[0], {.seconds = 2});
  EXPECT_GT(solution.best.error, 1e-5);
  EXPECT_THAT(solution.notes, ElementsAre(::testing::HasSubstr("a peak too narrow")));
}

TEST(SolveInverse, StopsAtABound) {
  const Estimate found =
      inferred(decay_keys, {"fit.k={guess=0.3, above=0, below=1}"}, sampled(20, 0.01, decayed).csv)
          .constants[0];
  EXPECT_NEAR(found.value, 1, 1e-5);
  EXPECT_TRUE(found.is_at_bound);
}

TEST(SolveInverse, FitsOnAShape) {
  const Inference found = inferred(R"toml(
unknowns = ["u"]
domain = ["-1 <= x <= 1", "-1 <= y <= 1", "x^2 + y^2 <= 1"]
equations = ["-k*(u_xx + u_yy) = 4"]
conditions = ["u = edge on boundary"]
parameters = { k = 2, edge = 0.5 }
fit = { k = 1, edge = 0 }
data = { count = 10 }
exact = "edge + (1 - x^2 - y^2)/k"
)toml");
  EXPECT_NEAR(found.constants[0].value, 0.5, 1e-5);
  EXPECT_NEAR(found.constants[1].value, 2, 1e-4);
}

TEST(SolveInverse, FindsAFieldFromNoisyData) {
  const std::string keys = R"toml(
unknowns = ["u", "a"]
domain = ["0 <= x <= 1"]
parameters = { A = "1 + sin(3*x)/2", U = "exp(x)" }
equations = ["diff(a*u_x, x) = diff(A*diff(U, x), x)"]
conditions = ["u(0) = 1", "u(1) = exp(1)", "a(0) = 1"]
exact = ["U", "A"]
)toml";
  for (const auto& [noise, allowed] : {std::pair{"0", 1e-3}, {"0.003", 0.03}}) {
    const auto [model, weights] =
        fitted(keys, {std::string("data={count=400, noise=") + noise + "}"}).network;
    const expr::Expr miss = expr::Expr::field({1}) - 1 -
                            expr::Expr::apply(expr::Op::sin, 3 * expr::Expr::variable(0)) / 2;
    EXPECT_LT(problem::finite_rms(train::evaluate(model, weights, {&miss, 1},
                                                  model.problem.domain.scattered(100))[0]),
              allowed);
  }
}

}  // namespace
}  // namespace reprise::solve
