#include "reprise/problem/form.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/kinks.h"
#include "reprise/problem/samples.h"
#include "support/studies.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr auto line = R"("0 <= x <= 2")";
constexpr auto square = R"("0 <= x <= 1", "0 <= y <= 1")";
constexpr auto cube = R"("0 <= x <= 1", "0 <= y <= 1", "0 <= z <= 1")";

struct Case {
  std::string name, domain;
  std::vector<std::string> conditions;
  std::string rest = R"(unknowns = ["u"]
                        equations = ["u_xx = 1"])";
};

Problem problem_of(const Case& given) {
  std::string list;
  for (const std::string& condition : given.conditions) list += '"' + condition + "\", ";
  return support::problem_from("domain = [" + given.domain + "]\nconditions = [" + list + "]\n" +
                               given.rest);
}

Form trial_form(const Problem& problem) {
  Form form = solution_form(problem, Method::trial, unit_scales(problem));
  check_smooth(problem, Method::trial, form);
  return form;
}

/// The form with smooth functions of every variable in place of the network's outputs.
Form with_some_network(const Problem& problem, Form form) {
  Form outputs;
  for (std::size_t k = 0; k < form.size(); ++k) {
    Expr phase = 0.3 + static_cast<double>(k);
    for (int axis = 0; axis < problem.dimension(); ++axis)
      phase = phase + (0.7 + axis) * Expr::variable(axis);
    outputs.push_back(Expr::apply(expr::Op::exp, Expr::apply(expr::Op::sin, phase)));
  }
  for (Expr& unknown : form) unknown = expr::substitute(unknown, outputs);
  return form;
}

double total_miss(const Problem& problem, const Form& form) {
  const Form solution = with_some_network(problem, form);
  double sum = 0;
  for (const Condition& condition : problem.conditions) {
    const Expr miss = expr::substitute(condition.formula, solution);
    for (const double value : expr::evaluate(miss, problem.domain.scattered(5, 100).list()))
      sum += std::abs(value);
  }
  return sum;
}

class TrialSolution : public ::testing::TestWithParam<Case> {};

TEST_P(TrialSolution, MeetsEveryConditionWhateverTheNetwork) {
  const Problem problem = problem_of(GetParam());
  for (const Scales& scales : {unit_scales(problem), automatic_scales(problem)}) {
    EXPECT_LT(total_miss(problem, solution_form(problem, Method::trial, scales)), 1e-9);
    EXPECT_GT(total_miss(problem, solution_form(problem, Method::penalty, scales)), 1e-3);
  }
}

const std::vector<Case> cases{
    {"Values", line, {"u(0) = 1", "u(2) = -3"}},
    {"Initial", line, {"u(0) = 1", "u'(0) = 5"}},
    {"Fluxes", line, {"u'(0) = 1", "u'(2) = 2"}},
    {"Robin", line, {"u'(0) - u(0) = 1", "u'(2) + 3*u(2) = 2"}},
    {"RobinThatLinesCannotMeet", line, {"u'(0) + u(0) = 1", "u'(2) - u(2) = 0"}},
    {"Periodic", line, {"u(0) = u(2)", "u'(0) = u'(2)"}},
    {"Interior", line, {"u(0.5) = 1", "u'(1.2) = 0"}},
    {"ThreePoints", line, {"u(0) = 0", "u(2) = 3*u(1) + 1"}},
    {"FreeBeam", line, {"u(0) = 0", "u'(0) = 0", "u''(2) = 1", "u'''(2) = 2"}},
    {"Repeated", line, {"u(0) = 1", "2*u(0) = 2"}},
    {"Guessed",
     line,
     {"u(0) = 1", "u'(2) = 0"},
     "unknowns = ['u']\nequations = ['u_xx = 1']\nguess = 'sin(x)'"},
    {"Coupled",
     line,
     {"u(0) = v(2) + 1", "u'(2) + v(0) = 2"},
     "unknowns = ['u', 'v']\nequations = ['u_x = v', 'v_x = u']"},
    {"Coons", square, {"u(0, y) = y^2", "u(1, y) = 1 + y^2", "u(x, 0) = x", "u(x, 1) = 1 + x^3"}},
    {"InitialVelocity",
     square,
     {"u(0, y) = 0", "u_x(1, y) = 0", "u(x, 0) = sin(pi*x/2)", "u_y(x, 0) = x*(2 - x)"}},
    {"PeriodicStrip",
     square,
     {"u(0, y) = u(1, y)", "u_x(0, y) = u_x(1, y)", "u(x, 0) = sin(2*pi*x)"}},
    {"VaryingRobin",
     square,
     {"u(x, 0) = x^2*(1 - x)^2", "u_x(0, y) = y*u(0, y)", "(2 + y)*u_x(1, y) + u(1, y) = y"}},
    {"VaryingRobinBesideFlux",
     square,
     {"u(0, y) = 0", "u_x(1, y) + (1 + y)*u(1, y) = 2 + y", "u_y(x, 0) = 0", "u_y(x, 1) = 0"}},
    {"TwoVaryingRobins",
     square,
     {"u_x(1, y) + (1 + y)*u(1, y) = 1 + y", "u_y(x, 1) + (1 + 3*x^2)*u(x, 1) = 1 + 3*x^2"}},
    {"Tangential", square, {"u(0, y) = 0", "u_x(1, y) + u_y(1, y) = 1", "u(x, 0) = x"}},
    {"Pinned",
     square,
     {"u_x(0, y) = 0", "u_x(1, y) = 0", "u_y(x, 0) = 0", "u_y(x, 1) = 0", "u(0, 0) = 2"}},
    {"PointAmongValues", square, {"u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0", "u(0.5, 0.5) = 2"}},
    {"Box",
     cube,
     {"u(0, y, z) = y*z", "u_x(1, y, z) = 1", "u_y(x, 0, z) = z",
      "u(x, y, 1) + u_z(x, y, 1) = x + 2*y"}},
};

INSTANTIATE_TEST_SUITE_P(Conditions, TrialSolution, ::testing::ValuesIn(cases),
                         [](const auto& given) { return given.param.name; });

TEST(Form, IsThePapersOnFacesWithValuesAndSlopes) {
  const Problem problem = problem_of(
      {"", square, {"u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = sin(pi*x)", "u_y(x, 0) = 0"}});
  const Expr form = trial_form(problem)[0];
  EXPECT_EQ(expr::fields(form), std::vector<expr::Field>(1));
  const expr::Point point{0.25, 0.5};
  EXPECT_EQ(expr::evaluate(expr::partial(form, {}), point), 0.25 * -0.75 * 0.5 * 0.5);
  EXPECT_NEAR(expr::evaluate(expr::without_fields(form), point), std::sqrt(0.5), 1e-15);
}

TEST(Form, BringsItsFactorToAPeakOfOne) {
  const Problem problem = problem_of({"", line, {"u(0) = 3", "u(2) = 3"}});
  const Scales scales = automatic_scales(problem);
  const Expr factor = expr::partial(solution_form(problem, Method::trial, scales)[0], {});
  EXPECT_NEAR(std::abs(expr::evaluate(factor, expr::Point{1})), scales.unknown[0], 1e-12);
}

void expect_refusal(const Case& given, const ::testing::Matcher<std::string>& message) {
  EXPECT_THAT([&] { trial_form(problem_of(given)); },
              ThrowsMessage<InputError>(AllOf(message, HasSubstr("penalty"))));
}

TEST(Form, NamesACornerWhereConditionsDisagree) {
  expect_refusal({"", square, {"u(0, y) = 0", "u(1, y) = 0.25", "u(x, 0) = x/2"}},
                 AllOf(HasSubstr("x = 1, y = 0"), HasSubstr("gives 0.25"), HasSubstr("gives 0.5")));
  expect_refusal({"", square, {"u_x(1, y) = -2*u(1, y)", "u(x, 0) = 1"}},
                 HasSubstr("x = 1, y = 0"));
  expect_refusal({"", square, {"u(0, y) = 1e-9", "u(x, 0) = 0"}}, HasSubstr("gives 1e-09"));
}

TEST(Form, RefusesWhatNoPolynomialCanMeet) {
  expect_refusal({"", line, {"u(0)^2 = 1", "u(2) = 0"}}, HasSubstr("nonlinear"));
  expect_refusal({"", square, {"u_x(0, y) = 0", "u(x, 0) = sin(x)/x"}},
                 HasSubstr("no finite value"));
  expect_refusal({"", line, {"u(0) = 1", "u(0) = 2"}}, HasSubstr("u(0) = 2"));
  expect_refusal({"", square, {"u_y(0, y) = 1"}}, HasSubstr("u_y(0, y) = 1"));
}

TEST(Form, RefusesAKinkThatTheEquationWouldNotSee) {
  expect_refusal({"", square, {"u(x, 0) = abs(x - 0.5)"}}, HasSubstr("at x = 0.5"));
  expect_refusal({"", square, {"u(x, 0) = sign(x - 0.3)"}}, HasSubstr("at x = 0.3"));
  expect_refusal({"", square, {"u(x, 0) = sqrt((x - 0.3)^2)"}}, HasSubstr("at x = 0.3"));
  expect_refusal({"", square, {"u(x, 0) = asin(sin(pi*x))"}}, HasSubstr("at x = 0.5"));
  expect_refusal({"", square, {"u(x, 0) = heaviside(1e-12 - (x - 0.3)^2)"}},
                 HasSubstr("at x = 0.299999"));
  EXPECT_NO_THROW(trial_form(problem_of({"", square, {"u(x, 0) = abs(x - 0.5)^3 + abs(x + 1)"}})));
  EXPECT_NO_THROW(trial_form(problem_of({"", square, {"u(0, y) = abs(y - 0.5)"}})));
}

}  // namespace
}  // namespace reprise::problem
