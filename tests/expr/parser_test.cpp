#include "reprise/expr/parser.h"

#include <gmock/gmock.h>

#include <cmath>

#include "reprise/expr/printer.h"
#include "reprise/expr/program.h"
#include "support/refusals.h"

namespace reprise::expr {
namespace {

using support::expect_parts;

Scope plane() {
  return {
      {"x", "t"},
      {"u", "T"},
      {{"k", {{"2"}}}, {"f", {{"k*x^2"}}}, {"T_max", {{"7"}}}, {"u_t", {{"9"}}}, {"α", {{"3"}}}}};
}

Scope line() { return {{"x"}, {"u"}}; }

Expr read(const std::string& text, Scope scope = plane()) { return parse({text}, scope); }
double at_half(const std::string& text) { return evaluate(read(text), Point{0.5, 2}); }

std::string refusal(const std::string& text, Scope scope = plane()) {
  return support::refusal_of([&] { parse({text, {"f.toml", 3, 10}}, scope); });
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST(Parser, FollowsTheUsualPrecedence) {
  EXPECT_EQ(at_half("1 + 2*3"), 7);
  EXPECT_EQ(at_half("1 - 2 - 3"), -4);
  EXPECT_EQ(at_half("8/2/2"), 2);
  EXPECT_EQ(at_half("1/2*t"), 1);
  EXPECT_EQ(at_half("-t^2"), -4);
  EXPECT_EQ(at_half("2^3^2"), 512);
  EXPECT_EQ(at_half("t**-1*4"), 2);
  EXPECT_EQ(at_half("3*-x + +.5e1"), 3.5);
}

TEST(Parser, KnowsTheUsualFunctions) {
  EXPECT_DOUBLE_EQ(at_half("sin(pi*x) + ln(e) + log10(1000) + log2(8)"), 8);
  EXPECT_DOUBLE_EQ(at_half("sech(x)"), 1 / std::cosh(0.5));
  EXPECT_DOUBLE_EQ(at_half("arctan(t) + cot(x)"), std::atan(2) + 1 / std::tan(0.5));
  EXPECT_DOUBLE_EQ(at_half("erfc(x)"), std::erfc(0.5));
  EXPECT_EQ(at_half("min(x, t) + 10*max(x, t) + pow(t, 7)"), 148.5);
  EXPECT_EQ(at_half("min(k, 1e30) + max(-1e20, 1)"), 3);
  EXPECT_EQ(at_half("heaviside(t) + 10*heaviside(-t)"), 1);
}

TEST(Parser, ReadsEveryWayOfWritingADerivative) {
  const Expr u_xxt = Expr::field({0, {2, 1}});
  for (const char* text : {"u_xxt", "u_txx", "u_x_x_t", "diff(u, x, 2, t)", "diff(u_xx, t)",
                           "diff(u(x, t), x, t, x)", "u_xxt(x, t)"}) {
    EXPECT_EQ(read(text), u_xxt) << text;
  }
  for (const char* text : {"u''", "u″", "u′′", "u’’", "u_x'", "(u')'", "u''(x)"}) {
    EXPECT_EQ(read(text, line()), Expr::field({0, {2}})) << text;
  }
  EXPECT_EQ(read("(x*u')'", line()), read("u' + x*u''", line()));
  EXPECT_EQ(read("u_rtheta", {{"r", "theta", "t"}, {"u"}}), Expr::field({0, {1, 1}}));
  EXPECT_EQ(read("T_s_x", {{"x"}, {"T", "T_s"}}), Expr::field({1, {1}}));
}

TEST(Parser, PrefersADeclaredNameToADerivativeOrAConstant) {
  EXPECT_EQ(at_half("T_max + u_t"), 16);
  EXPECT_TRUE(read("e", {{"x"}, {"u"}, {{"e", {{"0.25"}}}}}).is(0.25));
}

TEST(Parser, HoldsVariablesAtArguments) {
  const Expr slope = Expr::field({0, {1}, {2.0}});
  EXPECT_EQ(read("u_x(k, t)"), slope);
  EXPECT_EQ(read("diff(u, x)(2, t)"), slope);
  EXPECT_EQ(read("u'(2)", line()), slope);
  EXPECT_EQ(read("f(x)"), read("f"));
  EXPECT_TRUE(read("f(3, t)").is(18));
}

TEST(Parser, TakesTypographicSigns) {
  EXPECT_EQ(read("−α·x² × 1e−3\u00a0–\tπ ÷ t"), read("-3*x^2*0.001 - pi/t"));
  EXPECT_EQ(read("x²³·10⁻³"), read("x^23*10^-3"));
}

TEST(Parser, ReadsRanges) {
  Scope scope = plane();
  for (const char* text : {"-1 <= x <= k", "-1<x<2", "−1 ≤ x ≤ 2", "2 >= x > -1"}) {
    EXPECT_EQ(range_variable({text}), "x");
    EXPECT_EQ(parse_range({text}, scope), std::pair(-1.0, 2.0)) << text;
  }
  for (const char* text : {"x in [0, 1]", "x >= 0", "0 < x > 1", "0 < x, t < 1", "<<", ""}) {
    expect_parts(support::refusal_of([&] { parse_range({text}, scope); }), {"0 <= x <= 1"});
  }
  expect_parts(support::refusal_of([&] { parse_range({"0 < x < t"}, scope); }), {"further entry"});
}

TEST(Parser, PointsAtTheCharacterAtFault) {
  EXPECT_EQ(refusal("α − 2x"),
            "f.toml:3:15: an operator is missing between '2' and 'x'\n"
            "    α − 2x\n"
            "         ^\n"
            "  For a product, write 2*x");
  EXPECT_LT(refusal(repeated("x + ", 500) + "?" + repeated(" + x", 500)).size(), 400);
}

TEST(Parser, SaysHowToWriteIt) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {"sin x", {":10:", "Write sin(x)."}},
      {"sinx", {"Write sin(x)."}},
      {"sin^2(x)", {"sin(x)^2"}},
      {"kx", {"k*x"}},
      {"xsin(t)", {"x*sin"}},
      {"k(1 - x)", {":11:", "k*("}},
      {"(x)(t)", {"operator is missing"}},
      {"0,5*x", {":11:", "decimal comma", "0.5"}},
      {"sin(0,5)", {"decimal comma"}},
      {"u(0,25, t)", {"decimal comma", "0.25"}},
      {"sni(x)", {"unknown function 'sni'", "Did you mean 'sin'?"}},
      {"T_mxa", {"Did you mean 'T_max'?"}},
      {"K", {"unknown name 'K'", "Did you mean 'k'?"}},
      {"u_m", {"along the normal"}},
      {"du/dx", {"u_x", "diff(u, x)"}},
      {"uxx", {"u_xx"}},
      {"u'", {":11:", "one variable"}},
      {"u(0)", {"takes 2 arguments, not 1", "(x, t)"}},
      {"u(t, 0)", {":12:", "neither a number nor x"}},
      {"diff(u(1, t), x)", {"already held", "u_x("}},
      {"diff((2 + sign(x - 0.5))*u_x, x)", {"accepted"}},
      {"diff(heaviside(t)*abs(x)^3, x, 2)", {"accepted"}},
      {"diff(u, k)", {"not a variable"}},
      {"diff(u, x, 1.5)", {"whole number"}},
      {"(x + 1", {":10:", "never closed"}},
      {"x + 1)", {":15:", "closes nothing"}},
      {"x +", {":13:", "ends too soon"}},
      {"", {"ends too soon"}},
      {"x * / t", {":14:", "unexpected '/'"}},
      {"|x|", {"abs(x)"}},
      {"u_{xx}", {"u_xx"}},
      {"u = x", {"formula alone"}},
      {"x/(k - 2)", {":11:", "division by zero"}},
      {"sqrt(-k)", {"no finite number"}},
      {"1e999", {"out of range"}},
  };
  for (const auto& [text, parts] : cases) expect_parts(refusal(text), parts);
}

TEST(Parser, WantsOneEqualsSignInAnEquation) {
  Scope scope = line();
  EXPECT_EQ(parse_equation({"u' == x"}, scope), read("u' - x", line()));
  expect_parts(support::refusal_of([&] { parse_equation({"u' + u"}, scope); }), {"'=' is missing"});
  expect_parts(support::refusal_of([&] { parse_equation({"u(0) = u(1) = 0"}, scope); }),
               {"second '='"});
}

TEST(Parser, NamesACycleOfParameters) {
  expect_parts(refusal("a", {{}, {}, {{"a", {{"b + 1"}}}, {"b", {{"2*a"}}}}}),
               {"cycle: a -> b -> a"});
}

TEST(Parser, KeepsToItsLimits) {
  EXPECT_EQ(at_half(repeated("(", 150) + "x" + repeated(")", 150)), 0.5);
  EXPECT_EQ(at_half(repeated("x + ", 1500) + "0"), 750);
  expect_parts(refusal(repeated("(", 100'000)), {"limit of 200"});
  expect_parts(refusal(repeated("-", 100'000)), {"limit of 200"});
  expect_parts(refusal(repeated("x + ", 3000) + "x"), {"2,000 operations deep"});
  expect_parts(refusal(repeated(" ", 1'000'001)), {"1,000,000 bytes"});
  expect_parts(refusal("diff(u, x, 1e9)"), {"order 8"});
  expect_parts(refusal("u_xxxxxxxxx"), {"order 8"});

  Scope doubling{{"x"}, {}, {{"p0", {{"x"}}}}};
  for (int i = 1; i <= 40; ++i) {
    const std::string last = 'p' + std::to_string(i - 1);
    doubling.parameters['p' + std::to_string(i)] = {{repeated(last + "*", 2) + "x"}};
  }
  expect_parts(refusal("p40", doubling), {"1,000,000 in all"});
}

TEST(Printer, WritesNoNeedlessBrackets) {
  const Scope scope = plane();
  for (const char* text : {"x*(1 - x)*u_xx(0, t) - 2*T/(x*t)", "-sin(pi*x)^2", "(-x)^t - (x - t)",
                           "x^(-2) + (x^t)^2", "-(x + t)/t - 0.1"}) {
    EXPECT_EQ(print(read(text), scope.variables, scope.unknowns), text);
  }
  EXPECT_EQ(print(read("x*(t*u) + (t - x)"), scope.variables, scope.unknowns), "x*t*u + t - x");
  EXPECT_EQ(print(read("x + -1/3*t"), scope.variables, scope.unknowns, 3), "x - 0.333*t");
}

TEST(Printer, AvoidsAnAmbiguousSuffix) {
  const std::vector<std::string> variables{"x", "xx"}, unknowns{"u"};
  EXPECT_EQ(print(Expr::field({0, {2}}), variables, unknowns), "diff(u, x, x)");
}

}  // namespace
}  // namespace reprise::expr
