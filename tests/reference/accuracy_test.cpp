#include <gmock/gmock.h>

#include <map>
#include <numbers>

#include "reference/cases.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/parser.h"
#include "reprise/expr/program.h"
#include "reprise/simd/instructions.h"

namespace reprise::reference {
namespace {

using problem::Problem;
using std::numbers::pi;

std::map<std::string, Problem> shipped(const std::string& file) {
  const study::Study study = study::load(study::read_source(SOURCE_FOLDER "/studies/" + file, {}));
  std::map<std::string, Problem> problems;
  for (const Problem& problem : study.settings[0].problems) problems[problem.name] = problem;
  return problems;
}

Kind expect_solves(const std::string& name, const Case& text, double accuracy = default_accuracy) {
  const Problem problem = text.problem();
  return expect_accurate(name, problem, exact_values(problem), accuracy);
}

/// The sine series of one of the paper's diffusion problems, whose start is a polynomial.
Values diffusion_series(const Problem& problem) {
  const expr::Expr start = problem.parameters.at("f").formula;
  const auto at = [&](int order, double x) {
    return expr::evaluate(expr::derivative(start, expr::Orders{order}), expr::Point{x});
  };
  std::vector<double> amplitudes(60);
  for (std::size_t n = 1; n < amplitudes.size(); ++n) {
    const auto ends = [&](int order) { return at(order, 0) - std::pow(-1, n) * at(order, 1); };
    amplitudes[n] = 2 * (ends(4) / std::pow(n * pi, 5) - ends(2) / std::pow(n * pi, 3));
  }
  const double left = at(0, 0), right = at(0, 1);
  const double alpha = problem.parameters.at("alpha").formula.value();
  const problem::Points grid = problem::dense_grid(problem);
  Values values{expr::evaluate(start, grid.list())};
  for (std::size_t i = 0; i < grid.size(); ++i) {
    const double x = grid[i][0], t = grid[i][1];
    if (t == 0) continue;
    values[0][i] = std::lerp(left, right, x);
    for (std::size_t n = 1; n < amplitudes.size(); ++n) {
      values[0][i] += amplitudes[n] * std::sin(n * pi * x) * std::exp(-alpha * t * n * n * pi * pi);
    }
  }
  return values;
}

TEST(Accuracy, ThePapersProblemsMatchTheirSeriesAndClosedForms) {
  const std::string top = "sin(pi*x)*sinh(pi*y)/sinh(pi)";
  const std::map<std::string, std::string> closed_forms{
      {"oscillator2", "exp(-0.9*t)*(cos(sqrt(3.99)*t) + 0.9/sqrt(3.99)*sin(sqrt(3.99)*t))"},
      {"oscillator3", "exp(-4*t)*(cosh(sqrt(12)*t) + 4/sqrt(12)*sinh(sqrt(12)*t))"},
      {"oscillator4", "exp(-2*t)*(1 + 2*t)"},
      {"potential2", top + " + (1 - y)/2"},
      {"potential3", top + " + (1 - y)*(0.2 + 0.3*x)"},
      {"potential4", top + " + sin(pi*y)*(sinh(pi*x) + sinh(pi*(1 - x)))/(2*sinh(pi))"}};
  std::map<std::string, Problem> problems = shipped("paper.toml");
  ASSERT_EQ(problems.size(), 12);
  for (auto& [name, problem] : problems) {
    if (closed_forms.contains(name)) {
      expr::Scope scope;
      for (const problem::Axis& axis : problem.domain) scope.variables.push_back(axis.name);
      problem.exact = {{expr::parse({closed_forms.at(name)}, scope), {}, {}}};
    }
    const Values truth = problem.exact.empty() ? diffusion_series(problem) : exact_values(problem);
    EXPECT_EQ(expect_accurate(name, problem, truth),
              problem.dimension() == 1 ? Kind::integration : Kind::collocation);
  }
}

TEST(Accuracy, ShippedCasesMatchTheirExactSolutions) {
  int count = 0;
  for (const char* file : {"lagaris.toml", "hard.toml"}) {
    for (const auto& [name, problem] : shipped(file)) {
      if (problem.exact.empty()) continue;
      expect_accurate(name, problem, exact_values(problem));
      ++count;
    }
  }
  EXPECT_GE(count, 18);
}

TEST(Accuracy, ShippedCasesWithoutClosedFormsMatchKnownValues) {
  const std::map<std::string, Problem> problems = shipped("hard.toml");
  const Reference robin = find_reference(problems.at("U8"));
  EXPECT_NEAR(value_at(robin, {0, 1}), 0.36955572, 1e-8);
  EXPECT_NEAR(value_at(robin, {0.5, 0.1}), 0.91541969, 1e-8);
  const Reference species = find_reference(problems.at("U9"));
  EXPECT_EQ(species.kind, Kind::integration);
  EXPECT_NEAR(value_at(species, {10}, 0), 17.444998, 1e-6);
  EXPECT_NEAR(value_at(species, {10}, 1), 2.785150, 1e-6);
  EXPECT_NEAR(value_at(species, {200}, 0), 0, 1e-6);
  EXPECT_NEAR(value_at(species, {200}, 1), 11.600928, 1e-6);
}

/// By the Cole-Hopf transform, with the trapezoidal rule for its Gaussian integrals.
double burgers(double x, double t, double viscosity) {
  double flux = 0, total = 0;
  for (int i = -70; i <= 70; ++i) {
    const double z = 0.125 * i, y = pi * (x - z * std::sqrt(4 * viscosity * t));
    const double weight = std::exp(-z * z - std::cos(y) / (2 * pi * viscosity));
    flux -= std::sin(y) * weight;
    total += weight;
  }
  return flux / total;
}

TEST(Accuracy, BurgersMatchesTheColeHopfSolution) {
  for (const double viscosity : {0.1, 0.01}) {
    const Problem problem =
        Case{"-1 <= x <= 1; 0 <= t <= 1", fmt::format("u_t + u*u_x = {}*u_xx", viscosity),
             "u(-1, t) = 0; u(1, t) = 0; u(x, 0) = -sin(pi*x)"}
            .problem();
    const problem::Points grid = problem::dense_grid(problem);
    Values truth(1);
    for (const expr::Point& p : grid.list()) truth[0].push_back(burgers(p[0], p[1], viscosity));
    expect_accurate(fmt::format("Burgers, viscosity {}", viscosity), problem, truth);
  }
}

TEST(Accuracy, OrdinaryEquationsOfHardKinds) {
  expect_solves("boundary layer", {line, "1e-4*u'' + u' = 0", "u(0) = 1; u(1) = 0", "exp(-1e4*x)"});
  expect_solves("80 periods",
                {line, "u'' + 250000*u = 0", "u(0) = 0; u(1) = sin(500)", "sin(500*x)"});
  expect_solves("stiff", {line, "u' = -1e7*(u - cos(x)) - sin(x)", "u(0) = 1", "cos(x)"});
  expect_solves("long", {"0 <= t <= 1000", "u'' + u = 0", "u(0) = 0; u'(0) = 1", "sin(t)"});
  expect_solves("implicit", {line, "u'^3 + u' = cos(x)^3 + cos(x)", "u(0) = 0", "sin(x)"});
  expect_solves("algebraic",
                {line, "u' = v; v = cos(x) + u - sin(x)", "u(0) = 0", "sin(x); cos(x)", "u;v"});
  expect_solves("growth from a trace",
                {"0 <= t <= 40", "u' = u*(1 - u)", "u(0) = 1e-12", "1/(1 + (1e12 - 1)*exp(-t))"});
  expect_solves("tiny",
                {line, "u'' + 1e12*u^2 = 1e-12*(2 + x^4)", "u(0) = 0; u(1) = 1e-12", "1e-12*x^2"});
  expect_solves("singular start", {line, "u' = 0.5/sqrt(x)", "u(0) = 1", "1 + sqrt(x)"});
  expect_solves("singular end", {line, "u'' = 0.75/sqrt(x)", "u(0) = 0; u(1) = 1", "x^1.5"});
  expect_solves("finite at the centre",
                {line, "x*u'' + u' - 4*x*u = 4*x^3*exp(x^2)", "u(1) = exp(1)", "exp(x^2)"});
}

TEST(Accuracy, FeaturesBetweenAnyEvenPointsAreResolved) {
  expect_solves("dose", {"0 <= t <= 3600", "u' = exp(-((t - 1234.5)/0.05)^2)/(0.05*sqrt(pi))",
                         "u(0) = 1", "1.5 + erf((t - 1234.5)/0.05)/2"});
  expect_solves(
      "point load",
      {line, "u'' = 1e-7/((x - 0.3141)^2 + 1e-14)",
       "u(0) = 0.3141*atan(0.3141e7); u(1) = 0.6859*atan(0.6859e7) - 1e-7*log(0.6859/0.3141)",
       "(x - 0.3141)*atan((x - 0.3141)*1e7) - 5e-8*log(((x - 0.3141)^2 + 1e-14)/0.3141^2)"});
  expect_solves("blow", {strip, "u_tt = u_xx + 1e6/cosh((t - 0.4321)*1e6)^2",
                         "u_x(0, t) = 0; u_x(1, t) = 0; u(x, 0) = 0; u_t(x, 0) = 0",
                         "t - 0.4321 + abs(t - 0.4321)"});
}

TEST(Accuracy, AWallOfTwoMaterials) {
  const std::string k = "(1.38 + 398.62*(1 + tanh((y - 0.5)/1e-5))/2)";
  const Reference wall = numerical_reference(
      Case{square, "diff(" + k + "*u_x, x) + diff(" + k + "*u_y, y) = 0",
           "u(x, 0) = 293.15; 400*u_y(x, 1) = 200; u_x(0, y) = 0; u_x(1, y) = 0"}
          .problem());
  ASSERT_EQ(wall.kind, Kind::collocation) << wall.note;
  // The resistance of the sharp wall, less what the smooth step takes off it.
  const double resistance =
      0.5 / 1.38 + 0.5 / 400 - 1e-5 / 2 * std::log(400 / 1.38) * (1 / 1.38 - 1 / 400.0);
  EXPECT_NEAR(value_at(wall, {0.5, 1}), 293.15 + 200 * resistance, 1e-4);
}

TEST(Accuracy, IsRelativeToTheSignalAndNotToItsOffset) {
  for (const Case& text :
       {Case{"0 <= t <= 20", "u'' + 25*(u - 101325) = 0", "u(0) = 101325.125; u'(0) = 0",
             "101325 + cos(5*t)/8"},
        Case{strip, "u_t = u_xx/pi^2", "u_x(0, t) = 0; u_x(1, t) = 0; u(x, 0) = 1e6 + cos(9*pi*x)",
             "1e6 + cos(9*pi*x)*exp(-81*t)"}}) {
    const problem::Problem problem = text.problem();
    const Measurement result = measure(problem, exact_values(problem));
    EXPECT_LT(result.reference.error, 2e-8) << text.equations;
    EXPECT_LE(result.understatement, 2);
  }
}

TEST(Accuracy, TheOrderOfTheEquationsDoesNotMatter) {
  const std::string of_u = "u_xx + u_yy = -2*pi^2*cos(pi*x)*cos(pi*y)",
                    of_v = "v_xx + v_yy = -2*pi^2*sin(pi*x)*sin(pi*y)";
  const std::vector orders{of_u + ";" + of_v, of_v + ";" + of_u};
  for (const std::string& equations : orders) {
    expect_solves("two potentials",
                  {square, equations,
                   no_flux + "; u(0, 0) = 0; v(0, y) = 0; v(1, y) = 0; v(x, 0) = 0; v(x, 1) = 0",
                   "cos(pi*x)*cos(pi*y) - 1; sin(pi*x)*sin(pi*y)", "u;v"});
  }
}

TEST(Accuracy, JumpsAndNarrowPulsesInSourcesAreFound) {
  expect_solves("jump", {line, "u'' = sign(x - 0.3)", "u(0) = -0.045; u(1) = 0.245",
                         "(x - 0.3)*abs(x - 0.3)/2"});
  expect_solves("jump in time", {line, "u' = sign(x - 0.3)", "u(0) = 0.3", "abs(x - 0.3)"});
  expect_solves("pulse", {line, "u'' = -2e9*(x - 0.31)*exp(-1e6*(x - 0.31)^2)",
                          "u(0) = 0; u(1) = sqrt(pi)", "sqrt(pi)/2*(1 + erf(1000*(x - 0.31)))"});
  expect_solves("pulse in time", {line, "u' = exp(-1e6*(x - 0.7)^2)", "u(0) = 0",
                                  "sqrt(pi)/2000*(1 + erf(1000*(x - 0.7)))"});
}

TEST(Accuracy, PartialEquationsOfHardKinds) {
  expect_solves("backward in time",
                {strip, "u_t + 0.1*u_xx = 0", "u(0, t) = 0; u(1, t) = 0; u(x, 1) = sin(pi*x)",
                 "sin(pi*x)*exp(0.1*pi^2*(t - 1))"});
  expect_solves("named derivative",
                {strip, "v = u_x; u_t = v_x", "u(0, t) = 0; u(1, t) = 0; u(x, 0) = sin(pi*x)",
                 "sin(pi*x)*exp(-pi^2*t); pi*cos(pi*x)*exp(-pi^2*t)", "u;v"});
  expect_solves("speed that changes sign",
                {"0 <= x <= 2*pi; 0 <= t <= 1", "u_t + sin(x)*u_x = 0",
                 "u(0, t) = u(2*pi, t); u(x, 0) = cos(x)",
                 "(cos(x)*cosh(t) + sinh(t))/(cosh(t) + cos(x)*sinh(t))"});
  expect_solves("disc", {"0 <= r <= 1; 0 <= a <= 2*pi", "u_rr + u_r/r + u_aa/r^2 = 0",
                         "u(1, a) = cos(2*a); u(r, 0) = u(r, 2*pi); u_a(r, 0) = u_a(r, 2*pi)",
                         "r^2*cos(2*a)"});
  expect_solves("value at one point", {square, "u_xx + u_yy = -2*pi^2*cos(pi*x)*cos(pi*y)",
                                       no_flux + "; u(0, 0) = 1", "cos(pi*x)*cos(pi*y)"});
}

TEST(Accuracy, MixedSystems) {
  const auto on_sides = [](const std::string& unknown, const std::string& formula) {
    std::string conditions;
    for (const char* side : {"0, y", "1, y", "x, 0", "x, 1"}) {
      conditions += fmt::format("{}({}) = {};", unknown, side, formula);
    }
    return conditions;
  };
  const std::string rate = "(20 - sqrt(400 + 4*pi^2))";
  const std::string u = fmt::format("1 - exp({}*x)*cos(2*pi*y)", rate);
  const std::string v = fmt::format("{0}/(2*pi)*exp({0}*x)*sin(2*pi*y)", rate);
  expect_solves("Kovasznay flow",
                {square,
                 "u*u_x + v*u_y + p_x = (u_xx + u_yy)/40; u*v_x + v*v_y + p_y = (v_xx + v_yy)/40;"
                 "u_x + v_y = 0",
                 on_sides("u", u) + on_sides("v", v) + "p(0, 0) = 0",
                 fmt::format("{}; {}; (1 - exp(2*{}*x))/2", u, v, rate), "u;v;p"});
  expect_solves(
      "fluxes as unknowns",
      {square, "a = u_x; b = u_y; a_x + b_y = 0",
       "u(0, y) = cos(y); u(1, y) = exp(1)*cos(y); u(x, 0) = exp(x); u(x, 1) = exp(x)*cos(1)",
       "exp(x)*cos(y); exp(x)*cos(y); -exp(x)*sin(y)", "u;a;b"});
}

TEST(Accuracy, ThreeAndFourVariables) {
  const std::string sides = "u(0, y, z) = 0; u(1, y, z) = 0; u(x, 0, z) = 0; u(x, 1, z) = 0; ";
  const std::string cube = square + "; 0 <= z <= 1", mode = "sin(pi*x)*sin(pi*y)";
  expect_solves("heat in a square", {cube, "u_z = 0.1*(u_xx + u_yy)",
                                     sides + "u(x, y, 0) = " + mode, mode + "*exp(-0.2*pi^2*z)"});
  expect_solves("potential in a cube",
                {cube, "u_xx + u_yy + u_zz = 0", sides + "u(x, y, 0) = 0; u(x, y, 1) = " + mode,
                 mode + "*sinh(sqrt(2)*pi*z)/sinh(sqrt(2)*pi)"});
  expect_solves("transport in a cube",
                {cube + "; 0 <= t <= 0.3", "u_t + u_x + u_y + u_z = 0",
                 "u(0, y, z, t) = sin(y + z - 3*t); u(x, 0, z, t) = sin(x + z - 3*t);"
                 "u(x, y, 0, t) = sin(x + y - 3*t); u(x, y, z, 0) = sin(x + y + z)",
                 "sin(x + y + z - 3*t)"},
                1e-4);
}

TEST(Accuracy, CornerSingularitiesMatchPublishedValues) {
  // The centre of a square under torsion, and of a clamped square plate under even load.
  const Reference bar = find_reference(Case{square, "u_xx + u_yy = -1", zero_sides}.problem());
  EXPECT_NEAR(value_at(bar, {0.5, 0.5}), 0.0736713533, 1e-9);
  const Reference plate = find_reference(
      Case{square, "u_xxxx + 2*u_xxyy + u_yyyy = 1", zero_sides + ";" + no_flux}.problem());
  EXPECT_NEAR(value_at(plate, {0.5, 0.5}), 0.00126532, 1e-8);
  // Four copies of this problem, one for each side, add up to 1.
  const Reference lid = find_reference(
      Case{square, "u_xx + u_yy = 0", "u(0, y) = 0; u(1, y) = 0; u(x, 0) = 0; u(x, 1) = 1"}
          .problem());
  EXPECT_NEAR(value_at(lid, {0.2, 0.9}) + value_at(lid, {0.9, 0.8}) + value_at(lid, {0.8, 0.1}) +
                  value_at(lid, {0.1, 0.2}),
              1, 1e-6);
}

TEST(Accuracy, TheGuessPicksTheBranch) {
  // Bratu's problem, for each root of theta = sqrt(2) cosh(theta/4).
  const auto branch = [](const char* theta) {
    return fmt::format("-2*log(cosh((x - 0.5)*{0}/2)/cosh({0}/4))", theta);
  };
  const std::string equation = "u'' + exp(u) = 0";
  expect_solves("lower branch", {line, equation, zero_ends, branch("1.5171645990507543")});
  expect_solves("upper branch",
                {line, equation, zero_ends, branch("10.938702772122106"), "u", "16*x*(1 - x)"});
}

TEST(Accuracy, ContinuationReachesAnInnerLayer) {
  // Outside the layer u is x - 1 or x + 0.5, and the layer lies where they are opposite.
  const Reference shock =
      find_reference(Case{line, "0.002*u'' + u*u' - u = 0", "u(0) = -1; u(1) = 1.5"}.problem());
  ASSERT_EQ(shock.kind, Kind::collocation) << shock.note;
  EXPECT_NEAR(value_at(shock, {0.1}), -0.9, 1e-6);
  EXPECT_NEAR(value_at(shock, {0.25}), 0, 1e-6);
  EXPECT_NEAR(value_at(shock, {0.6}), 1.1, 1e-6);
}

TEST(Accuracy, CanBeRaisedToNearRounding) {
  const std::map<std::string, Problem> problems = shipped("paper.toml");
  for (const std::string name : {"oscillator1", "diffusion1", "potential1"}) {
    expect_accurate(name + " to 1e-12", problems.at(name), exact_values(problems.at(name)), 1e-12);
  }
}

TEST(Values, ScatteredPointsAgreeWithGrids) {
  const Problem problem = shipped("paper.toml").at("diffusion3");
  const Reference reference = find_reference(problem);
  const problem::Points grid = problem::dense_grid(problem);
  const problem::Points scattered({grid.list().begin(), grid.list().end()});
  EXPECT_THAT(reference.values(scattered)[0],
              ::testing::Pointwise(::testing::DoubleNear(1e-14), reference.values(grid)[0]));
}

TEST(Values, FollowADeepDecayThatGrowsAgain) {
  // Each falls to exp(-32) at t = 8, and is back at 1 by t = 16.
  const Case rod{"0 <= x <= 1; 0 <= t <= 16", "u_t = u_xx/pi^2 + (t - 7)*u",
                 "u(0, t) = 0; u(1, t) = 0; u(x, 0) = sin(pi*x)"};
  EXPECT_NEAR(value_at(numerical_reference(rod.problem()), {0.5, 16}), 1, 1e-6);
  for (const char* equation : {"u' = (t - 8)*u", "u' + 1e-12*u'^3 = (t - 8)*u"}) {
    const Case population{"0 <= t <= 16", equation, "u(0) = 1"};
    EXPECT_NEAR(value_at(numerical_reference(population.problem()), {16}), 1, 1e-6) << equation;
  }
}

TEST(Values, HaveTheSameBitsOnEveryInstructionSetThatFuses) {
  const Problem problem = shipped("paper.toml").at("diffusion2");
  const Values first = find_reference(problem).values(problem::training_grid(problem));
  for (const std::string& name : simd::instruction_sets()) {
    if (!name.starts_with("AVX")) continue;
    simd::use_instruction_set(name);
    EXPECT_EQ(find_reference(problem).values(problem::training_grid(problem)), first) << name;
  }
  simd::use_instruction_set(simd::instruction_sets().front());
}

TEST(Values, ExactIsUsedOnlyByFindReference) {
  Problem problem = Case{line, "u' = 1", "u(0) = 0", "x"}.problem();
  problem.exact[0].formula = 7;
  EXPECT_EQ(find_reference(problem).kind, Kind::exact);
  EXPECT_EQ(value_at(find_reference(problem), {0.5}), 7);
  EXPECT_NEAR(value_at(numerical_reference(problem), {0.5}), 0.5, 1e-14);
}

TEST(Values, ExactTakesItsLimitWhereItHasNoValue) {
  const auto at_zero = [](const char* exact) {
    return value_at(find_reference(Case{line, "u' = 1", "u(1) = 0", exact}.problem()), {0});
  };
  EXPECT_NEAR(at_zero("sin(x)/x"), 1, 1e-12);
  EXPECT_NEAR(at_zero("(1 - cos(x))/x^2"), 0.5, 1e-7);
  EXPECT_NEAR(at_zero("(exp(x) - 1)/x"), 1, 1e-7);
  EXPECT_NEAR(at_zero("x*log(x)"), 0, 1e-12);
  EXPECT_NEAR(at_zero("x/x"), 1, 1e-12);
  EXPECT_TRUE(std::isnan(at_zero("log(x)")));
}

}  // namespace
}  // namespace reprise::reference
