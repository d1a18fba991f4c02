#include "reprise/problem/well_posed.h"

#include <gmock/gmock.h>

#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "support/refusals.h"
#include "support/short_problem.h"

namespace reprise::problem {
namespace {

using support::ShortProblem;
using ::testing::HasSubstr;

const std::string rod = "0 <= x <= 1; 0 <= t <= 1", plate = "0 <= x <= 1; 0 <= y <= 1";
const std::string ends = "u(0, t) = 0; u(1, t) = 0; ", start = "u(x, 0) = sin(pi*x)";
const std::string ring = "u(0, t) = u(1, t); u_x(0, t) = u_x(1, t); ";

std::string fault_of(const ShortProblem& text) {
  const std::optional<IllPosedness> fault = find_ill_posedness(text.problem());
  return fault ? fault->cause : "none";
}

TEST(WellPosed, NamesTheCause) {
  const std::vector<std::pair<ShortProblem, std::string>> faults{
      {{rod, "u_t = u_xx", ends + "u(x, 1) = sin(pi*x)"}, "diffusion runs backward from t = 1"},
      {{rod, "u_t = u_xx", ends + "u(x, 0.9) = sin(pi*x)"}, "backward"},
      {{rod, "u_t + u*u_x + 1e-3*u_xx = u - u^3", ring + start}, "backward"},
      {{rod, "u_t = (0.7 - t)*u_xx", ends + start}, "backward"},
      {{rod, "u_t = -(1 + u^2)*u_xx", ends + start}, "backward"},
      {{rod, "u_t = u_xx + 2*v_xx; v_t = 2*u_xx + v_xx",
        ends + start + "; v(0, t) = 0; v(1, t) = 0; v(x, 0) = 0", "", "u;v"},
       "without bound"},
      {{rod, "u_t + u_x = 0", start + "; u(1, t) = 0"},
       "outflow side, and nothing gives the inflow at x = 0"},
      {{rod, "u_t = (1 + x)*u_x", start + "; u(0, t) = 0"}, "inflow at x = 1"},
      {{rod, "u_t + u_x = 0", start + "; u(0.5, t) = 0"}, "inflow at x = 0"},
      {{rod, "u_tt = u_xx", ends + start + "; u(x, 1) = 0"},
       "a wave equation has conditions at both ends of t"},
      {{rod, "u_tt + u_t = 2*u_xx", ring + start + "; u(x, 1) = 0"}, "both ends of t"},
      {{rod, "u_t = v; v_t = u_xx", ends + start + "; u(x, 1) = 0", "", "u;v"}, "both ends of t"},
      {{plate, "u_xx + u_yy = 0", "u(0, y) = 0; u(1, y) = 0; u(x, 0) = 0; u_y(x, 0) = sin(pi*x)"},
       "Cauchy data"},
      {{plate, "u_x = v_y; u_y = -v_x", "u(0, y) = 0; u(1, y) = 0; u(x, 0) = 0; v(x, 0) = x", "",
        "u;v"},
       "Cauchy data"},
      {{rod, "u_t = u_xx", "u(0, t) = 0; u_x(0, t) = 1; " + start}, "1 condition at x = 1"},
      {{rod, "u_t + u_xxx = 0", ends + "u_x(0, t) = 0; " + start}, "2 conditions at x = 1"},
      {{rod, "u_t = u_xx", "u(0, t) = u(1, t); " + start}, "2 conditions along x, and it has 1"},
      {{plate, "u_xy = 0", "u(0, y) = y; u(1, y) = 1 + y"}, "1 condition along y, and it has 0"},
      {{rod, "u_t + u_xxx = 0", ring + "u_xx(0, t) = u_xx(1, t)"}, "1 condition along t"},
      {{rod, "u_tt = u_xx", ends + start}, "2 conditions along t, and it has 1"},
      {{plate + "; 0 <= t <= 1", "u_t = u_xx - u_yy",
        "u(0, y, t) = 0; u(1, y, t) = 0; u(x, 0, t) = 0; u(x, 1, t) = 0; u(x, y, 0) = 0"},
       "backward"}};
  for (const auto& [text, cause] : faults)
    EXPECT_THAT(fault_of(text), HasSubstr(cause)) << text.equations;
}

TEST(WellPosed, PassesWhatOnlyLooksIllPosed) {
  const std::string walls = "u(0, y) = 0; u(1, y) = 0; u(x, 0) = 0; u(x, 1) = 1";
  const std::vector<ShortProblem> texts{
      {rod, "u_t + u_xx = 0", ends + "u(x, 1) = sin(pi*x)"},
      {rod, "u_t + x^2*u_xx + x*u_x = u", "u(1, t) = 1; u(x, 1) = x"},
      {rod, "u_t + u*u_x + u_xx + 1e-9*u_xxxx = 0",
       ring + "u_xx(0, t) = u_xx(1, t); u_xxx(0, t) = u_xxx(1, t); " + start},
      {rod, "u_t + u_xxx = 0", ends + "u_x(1, t) = 0; " + start},
      {rod, "u_t = u_xx + u_x/x", "u(1, t) = 0; " + start},
      {rod, "u_t = 1e-12*u_xx + 1e9*(u - u^3)", ends + start},
      {rod, "u_t = diff(u*u_x, x)", ends + start},
      {rod, "u_t + (x - 0.5)*u_x = 0", start},
      {rod, "u_t + (0.5 - x)*u_x = 0", ends + start},
      {rod, "u_t + (t - 0.5)*u_x = 0", "u(0, t) = u(1, t); " + start},
      {rod, "u_t = u_xx", ends + "u(x, 0) = u(x, 1)"},
      {rod, "u_tt + u_t = u_xx + sin(2*pi*t)", ends + "u(x, 0) = u(x, 1); u_t(x, 0) = u_t(x, 1)"},
      {rod, "u_tt = u_xx", ends + "u(x, 0.5) = 0; u_t(x, 0.5) = 1"},
      {rod, "u_tt = u_xx", "u(0, t) = 0; u_x(0, t) = 1; u(x, 0) = 0; u(x, 1) = 0"},
      {rod, "u_t = -v_xx; v_t = u_xx", ends + start + "; v(0, t) = 0; v(1, t) = 0; v(x, 0) = 0", "",
       "u;v"},
      {rod, "u_t = u_xx + v; -v_t = v_xx - u",
       ends + start + "; v(0, t) = 0; v(1, t) = 0; v(x, 1) = 0", "", "u;v"},
      {rod, "u_t = u_xx - v; v_t = 1e6*v*(1 - v)", ends + start + "; v(x, 0) = 0.5", "", "u;v"},
      {rod, "v_t + diff(u*v, x) = 0; u_t + u*u_x + 9.8*v_x = 0",
       "u(0, t) = 9; v(0, t) = 1; u(x, 0) = 9; v(x, 0) = 1", "", "u;v"},
      {plate, "u_xx + u_yy + 1e4*u = 0", walls},
      {plate, "u_xx + 2*u_xy + u_yy = u", walls},
      {plate, "x^2*u_xx + x*u_x + u_yy = 0",
       "u(1, y) = 1; u(x, 0) = u(x, 1); u_y(x, 0) = u_y(x, 1)"},
      {plate, "u_xx + u_yy = p_x; v_xx + v_yy = p_y; u_x + v_y = 0",
       walls + "; v(0, y) = 0; v(1, y) = 0; v(x, 0) = 0; v(x, 1) = 0; p(0, 0) = 0", "", "u;v;p"}};
  for (const ShortProblem& text : texts) {
    EXPECT_EQ(fault_of(text), "none") << text.equations;
  }
}

TEST(WellPosed, TheSolutionDecidesWhereTheEquationCannot) {
  const auto near = [](const ShortProblem& text) {
    const Problem problem = text.problem();
    EXPECT_FALSE(find_ill_posedness(problem));
    return find_ill_posedness(problem, [&](const Points& points) {
      return expr::evaluate({&problem.exact[0].formula, 1}, points.list());
    });
  };
  EXPECT_TRUE(near({rod, "u_t + u*u_x = 0", "u(x, 0) = 1; u(1, t) = 1", "1"}));
  EXPECT_FALSE(near({rod, "u_t + u*u_x = 0", "u(x, 0) = -1; u(1, t) = -1", "-1"}));
  EXPECT_TRUE(
      near({rod, "u_t = (1 - u_x)*u_xx", "u(x, 0) = 2*x; u(0, t) = 0; u(1, t) = 2", "2*x"}));
  EXPECT_FALSE(near({rod, "u_t = u*u_xx", ends + start, "max(0, 0.5 - x) - 1e-6"}));
}

TEST(WellPosed, CheckRefusesUnlessErrorsCanStillBeMeasured) {
  ShortProblem text{rod, "u_t + u_x = 0", "u(x, 0) = sin(x); u(1, t) = sin(1 - t)"};
  support::expect_parts(support::refusal_of([&] { check(text.problem()); }),
                        {"study.toml:", "is ill posed, because", "Give the condition at x = 0."});
  text.exact = "sin(x - t)";
  EXPECT_THAT(check(text.problem()), ::testing::ElementsAre(HasSubstr("outflow")));
}

}  // namespace
}  // namespace reprise::problem
