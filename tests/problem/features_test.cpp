#include "reprise/problem/features.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "support/short_problem.h"

namespace reprise::problem {
namespace {

using std::numbers::pi;
using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const Domain unit_line({{"x", 0, 1}}), unit_square({{"x", 0, 1}, {"y", 0, 1}});

expr::Expr formula_of(const std::string& text, double width = 1) {
  expr::Scope scope{{"x", "y"}};
  scope.parameters["w"].value = width;
  scope.parameters["z"].definition = {"(x - 0.3719)/w"};
  return expr::parse({text}, scope);
}

Features features_of(const Domain& domain, const expr::Expr& formula) {
  return find_features(domain, {&formula, 1});
}

double integral_in_features(const Domain& domain, const expr::Expr& whole, const expr::Expr& part) {
  const Points points = points_in_features(domain, features_of(domain, whole));
  const std::vector<double> values = expr::evaluate(part, points.list());
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    sum += values[i] * std::pow(points.weights()[i], 2);
  return sum;
}

TEST(Features, HoldThePulseHoweverItIsSpeltAndWhateverItRidesOn) {
  const std::vector<std::pair<std::string, double>> areas{
      {"exp(-z^2)", std::sqrt(pi)},
      {"e^(-z*z)", std::sqrt(pi)},
      {"sech(z)^2", 2},
      {"1/(1 + z^2)", pi},
      {"erf(z + 1) - erf(z - 1)", 4},
      {"1/(1 + exp(-z - 1)) - 1/(1 + exp(1 - z))", 2},
      {"heaviside(z) - heaviside(z - 1)", 1},
      {"max(0, 1 - abs(z))", 1},
      {"sqrt(max(0, 1 - z^2))", pi / 2},
      {"exp(-sqrt(z^2))", 2},
      {"exp((cos(z*w) - 1)/w^2)", std::sqrt(2 * pi)},
      {"cos(z*w)^(1/w^2)", std::sqrt(2 * pi)}};
  for (const auto& [text, area] : areas) {
    for (const double width : {1e-4, 1e-7}) {
      const expr::Expr pulse = formula_of(text, width);
      const expr::Expr whole = formula_of("100*sin(3*x)") + pulse;
      EXPECT_NEAR(integral_in_features(unit_line, whole, pulse) / width, area, 0.05 * area)
          << text << ", " << width;
      EXPECT_LT(features_of(unit_line, whole).unresolved, 1e-9) << text << ", " << width;
    }
  }
}

TEST(Features, HoldASpotInThePlane) {
  for (const std::string text : {"exp(-z^2 - ((y - 0.6)/w)^2)", "exp(-z^2)*exp(-((y - 0.6)/w)^2)",
                                 "heaviside(1 - z^2 - ((y - 0.6)/w)^2)"}) {
    const expr::Expr spot = formula_of(text, 1e-6);
    EXPECT_NEAR(integral_in_features(unit_square, spot, spot) / 1e-12, pi, 1) << text;
  }
}

TEST(Features, SmoothDataAndSingularEdgesNeedNoCells) {
  for (const std::string text :
       {"sin(pi*x)*exp(-y)", "1/x", "1/x^2 + log(y)", "sqrt(x*(1 - x))", "1/sqrt(x^2 + y^2)",
        "abs(x - y)", "heaviside(x + y - 0.7)", "x^7/(1 + y^2)", "atan2(y - 0.3, x - 0.6)"}) {
    const Features features = features_of(unit_square, formula_of(text));
    EXPECT_EQ(features.cells.size(), 0) << text;
    EXPECT_LT(features.unresolved, 1e-9) << text;
  }
}

TEST(Features, AThinLayerAcrossTheAxesIsUnresolved) {
  for (const std::string text : {"1 + sech((x - y)/w)/w", "1 + exp(-((x^2 + y^2 - 0.5)/w)^2)/w",
                                 "1 + (heaviside(x - y) - heaviside(x - y - w))/w"}) {
    EXPECT_GT(features_of(unit_square, formula_of(text, 1e-7)).unresolved, 1) << text;
  }
}

TEST(Features, KinksAreFoundToRounding) {
  const auto kinks = [](const std::string& text) {
    return features_of(unit_line, formula_of(text, 1e-9)).kinks[0];
  };
  const auto at = [](double x) { return DoubleNear(x, 1e-13); };
  EXPECT_THAT(kinks("abs(sin(3*pi*x))"), ElementsAre(at(1 / 3.0), at(2 / 3.0)));
  EXPECT_THAT(kinks("sign(1 - z^2)"), ElementsAre(at(0.3719 - 1e-9), at(0.3719 + 1e-9)));
  EXPECT_THAT(kinks("atan(tan(pi*x))"), ElementsAre(at(0.5)));
  EXPECT_THAT(kinks("abs(x + 1) + sqrt(x)"), ElementsAre());
}

TEST(Features, CheckWarnsOfOneBetweenTheTrainingPoints) {
  const support::ShortProblem dose{"0 <= t <= 3600", "u' = exp(-((t - 1234.5)/0.05)^2)",
                                   "u(0) = 1"};
  EXPECT_THAT(check(dose.problem()), Contains(HasSubstr("change sharply near t = 1234")));
}

Problem on_shape(const std::string& test, const std::string& condition) {
  return support::ShortProblem{"-1 <= x <= 1; -1 <= y <= 1; " + test, "u_xx + u_yy = 0", condition}
      .problem();
}

TEST(Features, HoldAPulseOnACurvedOrSlantedBoundary) {
  struct Case {
    std::string test, data;
    expr::Point peak;
  };
  const std::string disc = "x^2 + y^2 <= 1";
  for (const auto& [test, data, peak] :
       std::vector<Case>{{disc, "exp(-1e12*((x - 0.6)^2 + (y - 0.8)^2))", {0.6, 0.8}},
                         {disc, "if((x - 0.6)^2 + (y - 0.8)^2 < 1e-12, 1, 0)", {0.6, 0.8}},
                         {disc, "sech(1e6*(atan2(y, x) - 1))", {std::cos(1), std::sin(1)}},
                         {disc, "sech(1e6*(x - y - 1.4))", {0.8, -0.6}},
                         {disc, "exp(1e10*(y - 1))", {0, 1}},
                         {disc, "exp(-1e12*((n_x - 0.6)^2 + (n_y - 0.8)^2))", {0.6, 0.8}},
                         {"x + 2*y <= 0.5", "sech(1e6*(y - 0.1))", {0.3, 0.1}}}) {
    const Problem problem = on_shape(test, "u_n + u = x + " + data + " on boundary");
    const Features features = find_features(problem);
    const auto is_at_peak = [&, at = peak](const expr::Box& cell) {
      return std::hypot(cell[0].middle() - at[0], cell[1].middle() - at[1]) < 1e-4 &&
             std::max(cell[0].width(), cell[1].width()) < 1e-3;
    };
    EXPECT_TRUE(std::ranges::any_of(features.cells, is_at_peak)) << data;
    EXPECT_LT(features.unresolved, 1e-9) << data;
    EXPECT_THAT(check(problem), Contains(HasSubstr("change sharply"))) << data;
  }
}

TEST(Features, DataThatAreSmoothOnTheirPieceNeedNoCells) {
  const std::string disc = "x^2 + y^2 <= 0.81",
                    kite = "polygon(x, y, (0, 0), (0.9, 0.2), (1, 1), (0.1, 0.7))";
  for (const auto& [test, condition] : std::vector<std::pair<std::string, std::string>>{
           {disc, "u = exp(-1e12*((x - 0.1)^2 + y^2))"},
           {disc, "u = abs(x - 0.9) + if(y > 2*x, 1, 0) + atan2(y, x)"},
           {"x^2 + y^2 >= 1e-6", "u_n + u = (x*n_x + y*n_y)/(x^2 + y^2) + log(x^2 + y^2)"},
           {kite, "u = (x^2 + y^2)^(1/3) + abs(x - 0.1) + abs(y - 0.2)"}}) {
    const Features features = find_features(on_shape(test, condition + " on boundary"));
    EXPECT_EQ(features.cells.size(), 0) << condition;
    EXPECT_LT(features.unresolved, 1e-9) << condition;
  }
}

}  // namespace
}  // namespace reprise::problem
