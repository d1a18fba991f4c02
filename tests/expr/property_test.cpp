#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "reprise/base/random.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/enclosure.h"
#include "reprise/expr/parser.h"
#include "reprise/expr/printer.h"
#include "reprise/expr/program.h"
#include "support/refusals.h"

namespace reprise::expr {
namespace {

const std::vector<std::string> variables{"x", "y"}, unknowns{"u"};

/// A random formula, as fully bracketed text and as plain C++ that shares no code with Expr.
/// The C++ takes x, y and the value of u.
struct Sample {
  std::string text;
  std::function<long double(long double, long double, long double)> value;
};

struct Unary {
  const char* before;
  const char* after;
  long double (*value)(long double);
};

// The arguments are brought into each function's domain.
using Real = long double;
const std::vector<Unary> unaries{
    {"-(", ")", [](Real a) { return -a; }},
    {"sin(", ")", [](Real a) { return std::sin(a); }},
    {"cos(", ")", [](Real a) { return std::cos(a); }},
    {"tan(sin(", "))", [](Real a) { return std::tan(std::sin(a)); }},
    {"asin(sin(", ")/2)", [](Real a) { return std::asin(std::sin(a) / 2); }},
    {"acos(sin(", ")/2)", [](Real a) { return std::acos(std::sin(a) / 2); }},
    {"atan(", ")", [](Real a) { return std::atan(a); }},
    {"sinh(cos(", "))", [](Real a) { return std::sinh(std::cos(a)); }},
    {"cosh(cos(", "))", [](Real a) { return std::cosh(std::cos(a)); }},
    {"tanh(", ")", [](Real a) { return std::tanh(a); }},
    {"asinh(", ")", [](Real a) { return std::asinh(a); }},
    {"acosh(3 + sin(", "))", [](Real a) { return std::acosh(3 + std::sin(a)); }},
    {"atanh(sin(", ")/2)", [](Real a) { return std::atanh(std::sin(a) / 2); }},
    {"exp(cos(", "))", [](Real a) { return std::exp(std::cos(a)); }},
    {"log(1 + (", ")^2)", [](Real a) { return std::log(1 + a * a); }},
    {"sqrt(1 + (", ")^4)", [](Real a) { return std::sqrt(1 + a * a * a * a); }},
    {"abs(sin(", ") - 2)", [](Real a) { return 2 - std::sin(a); }},
    {"sign(sin(", ") - 2)", [](Real) { return -1.0L; }},
    {"erf(", ")", [](Real a) { return std::erf(a); }},
    {"(2 + cos(", "))^-3", [](Real a) { return std::pow(2 + std::cos(a), -3); }},
};

Sample random_leaf(Random& random, bool with_unknown) {
  const double number = static_cast<int>(random.below(9)) * 0.5 - 2;
  switch (random.below(with_unknown ? 4 : 3)) {
    case 0: return {"x", [](Real x, Real, Real) { return x; }};
    case 1: return {"y", [](Real, Real y, Real) { return y; }};
    case 2: return {std::to_string(number), [=](Real, Real, Real) { return Real{number}; }};
    default: return {"u", [](Real, Real, Real u) { return u; }};
  }
}

Sample random_sample(Random& random, int depth, bool with_unknown) {
  if (depth == 0) return random_leaf(random, with_unknown);
  const Sample a = random_sample(random, depth - 1, with_unknown);
  if (random.below(3) == 0) {
    const Unary f = unaries[random.below(unaries.size())];
    return {f.before + a.text + f.after,
            [=](Real x, Real y, Real u) { return f.value(a.value(x, y, u)); }};
  }
  const Sample b = random_sample(random, static_cast<int>(random.below(depth)), with_unknown);
  const auto join = [&](const char* start, const char* middle, const char* end, auto combine) {
    return Sample{start + a.text + middle + b.text + end, [=](Real x, Real y, Real u) {
                    return combine(a.value(x, y, u), b.value(x, y, u));
                  }};
  };
  switch (random.below(5)) {
    case 0: return join("(", ") + (", ")", std::plus());
    case 1: return join("(", ") - (", ")", std::minus());
    case 2: return join("(", ") * (", ")", std::multiplies());
    case 3:
      return join("(", ") / (2 + sin(", "))", [](Real p, Real q) { return p / (2 + std::sin(q)); });
    default:
      return join("(2 + sin(", ")) ^ cos(", ")",
                  [](Real p, Real q) { return std::pow(2 + std::sin(p), std::cos(q)); });
  }
}

Expr parsed(const std::string& text) {
  Scope scope{variables, unknowns};
  return parse({text}, scope);
}

Expr with_value(const Expr& formula, double u) { return substitute(formula, std::vector<Expr>{u}); }

bool agree(double found, Real expected, double tolerance) {
  return std::abs(found - expected) <= tolerance * (1 + std::abs(expected));
}

/// A central difference of fourth order.
Real slope(const std::function<Real(Real)>& f, Real at) {
  constexpr Real h = 1e-4L;
  return (8 * (f(at + h) - f(at - h)) - (f(at + 2 * h) - f(at - 2 * h))) / (12 * h);
}

/// Calls `check` with 400 formulas, each with a point and a value of u.
void for_samples(std::uint64_t seed, bool with_unknown,
                 const std::function<void(const Sample&, const Point&, double)>& check) {
  Random random(seed);
  for (int i = 0; i < 400; ++i) {
    const Sample sample = random_sample(random, 1 + i % 5, with_unknown);
    SCOPED_TRACE(sample.text);
    check(sample, {random.uniform(-1, 1), random.uniform(-1, 1)}, random.uniform(-1, 1));
  }
}

TEST(Properties, AParsedFormulaHasTheValueOfItsText) {
  for_samples(1, true, [](const Sample& sample, const Point& p, double u) {
    EXPECT_PRED3(agree, evaluate(with_value(parsed(sample.text), u), p),
                 sample.value(p[0], p[1], u), 1e-12);
  });
}

TEST(Properties, APrintedFormulaParsesBack) {
  for_samples(2, true, [](const Sample& sample, const Point& p, double) {
    const std::vector solution{parsed("sin(x + 2*y)")};
    const Expr formula = hold(derivative(parsed(sample.text), 0), {std::nullopt, 0.25});
    const Expr again = parsed(print(formula, variables, unknowns));
    EXPECT_PRED3(agree, evaluate(substitute(again, solution), p),
                 evaluate(substitute(formula, solution), p), 1e-12);
  });
}

TEST(Properties, DerivativesMatchDifferences) {
  int caught = 0;
  for_samples(3, true, [&](const Sample& sample, const Point& p, double u) {
    const Expr formula = parsed(sample.text);
    const std::vector solution{parsed("x*y + x^2")};
    const Real along_x =
        slope([&](Real x) { return sample.value(x, p[1], x * p[1] + x * x); }, p[0]);
    EXPECT_PRED3(agree, evaluate(substitute(derivative(formula, 0), solution), p), along_x, 1e-8);
    EXPECT_PRED3(agree, evaluate(with_value(partial(formula, {}), u), p),
                 slope([&](Real v) { return sample.value(p[0], p[1], v); }, u), 1e-8);
    // A planted mistake: the chain rule through u is left out.
    const double frozen = p[0] * p[1] + p[0] * p[0];
    caught += agree(evaluate(derivative(with_value(formula, frozen), 0), p), along_x, 1e-8) ? 0 : 1;
  });
  EXPECT_GT(caught, 100);
}

TEST(Properties, MixedDerivativesMatchDifferences) {
  for_samples(4, false, [](const Sample& sample, const Point& p, double) {
    const Real expected = slope(
        [&](Real x) { return slope([&](Real y) { return sample.value(x, y, 0); }, p[1]); }, p[0]);
    EXPECT_PRED3(agree, evaluate(derivative(parsed(sample.text), Orders{1, 1}), p), expected, 1e-7);
  });
}

TEST(Properties, AFormulaCalledLinearIsLinear) {
  int linear = 0;
  for_samples(5, true, [&](const Sample& sample, const Point& p, double u) {
    const Expr formula = parsed(sample.text);
    if (!formula.has_fields() || !is_linear(formula)) return;
    ++linear;
    EXPECT_PRED3(agree, evaluate(without_fields(formula) + u * partial(formula, {}), p),
                 sample.value(p[0], p[1], u), 1e-12);
  });
  EXPECT_GT(linear, 20);
}

TEST(Properties, OneProgramGivesManyFormulasAtManyPoints) {
  Random random(6);
  std::vector<Sample> samples;
  std::vector<Expr> formulas;
  for (int i = 0; i < 60; ++i) {
    samples.push_back(i % 10 == 9 ? samples[i / 2] : random_sample(random, i % 5, false));
    formulas.push_back(parsed(samples.back().text));
  }
  std::vector<Point> points(300);
  for (Point& point : points) point = {random.uniform(-1, 1), random.uniform(-1, 1)};
  const auto values = evaluate(formulas, points);
  for (std::size_t f = 0; f < samples.size(); ++f) {
    for (std::size_t p = 0; p < points.size(); ++p) {
      ASSERT_PRED3(agree, values[f][p], samples[f].value(points[p][0], points[p][1], 0), 1e-12)
          << samples[f].text;
    }
  }
}

TEST(Properties, DamagedTextIsParsedOrRefusedWithARemedy) {
  Random random(7);
  const std::string characters = "()+-*/^,'=_.0e xyu\xce";
  int refused = 0;
  for_samples(8, true, [&](const Sample& sample, const Point&, double) {
    std::string text = sample.text;
    text[random.below(text.size())] = characters[random.below(characters.size())];
    refused += support::refusal_of([&] { parsed(text); }) == "accepted" ? 0 : 1;
  });
  EXPECT_GT(refused, 200);
}

TEST(Property, AnEnclosureHoldsEveryValueAndShrinksWithItsCell) {
  Random random(7);
  for (int trial = 0; trial < 300; ++trial) {
    Scope scope{variables};
    const Sample sample = random_sample(random, 4, false);
    Enclosure enclosure(parse({sample.text}, scope));
    for (const double width : {3.0, 0.1, 1e-7}) {
      const double x = random.uniform(-2, 2), y = random.uniform(-2, 2);
      const Interval range = enclosure.on({{{x, x + width}, {y, y + width}}}).range;
      const double slack = 1e-12 * (1 + range.magnitude());
      for (int i = 0; i < 10; ++i) {
        const Real value =
            sample.value(x + random.uniform(0, width), y + random.uniform(0, width), 0);
        EXPECT_TRUE(range.low - slack <= value && value <= range.high + slack) << sample.text;
      }
      if (width < 1e-6) {
        EXPECT_LT(range.width(), 1e-3 * (1 + range.magnitude())) << sample.text;
      }
    }
  }
}

}  // namespace
}  // namespace reprise::expr
