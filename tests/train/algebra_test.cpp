#include <gtest/gtest.h>

#include <cmath>

#include "problems.h"
#include "reprise/base/random.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/notation.h"
#include "reprise/train/residuals.h"

namespace reprise::train {
namespace {

using expr::Expr;
using expr::Op;

/// Of few distinct leaves, so that terms often repeat or would cancel under a substitution.
Expr random_formula(Random& random, int depth) {
  if (depth == 0 || random.below(8) == 0) {
    const std::array<Expr, 6> leaves{Expr::variable(0),     2.0,
                                     Expr::field({0}),      Expr::field({0, {1}}),
                                     Expr::field({0, {2}}), Expr::field({1})};
    return leaves[random.below(leaves.size())];
  }
  const Expr a = random_formula(random, depth - 1);
  const Expr b = random_formula(random, depth - 1);
  switch (random.below(9)) {
    case 0: return a + b;
    case 1:
    case 2: return a - b;
    case 3:
    case 4: return a * b;
    case 5: return a / (1 + b * b);
    case 6: return Expr::apply(Op::sign, a) * b;
    case 7: return Expr::apply(Op::abs, a) + b;
    default: return Expr::apply(Op::sin, a);
  }
}

/// Compares a compiled formula with the same one worked out from its fields' values.
void expect_plain_values(const Model& model, const Expr& formula) {
  const network::Weights weights = network::random_weights(model.shape, 1);
  const problem::Points points = model.problem.domain.scattered(3);
  Residuals residuals(model, {{formula, points}}, Lanes::one);
  residuals.evaluate(weights.data(), nullptr);
  const std::span<const double> compiled = residuals.values(0);
  std::map<expr::Field, std::vector<double>> values;
  for (const expr::Field& field : fields(formula)) {
    values[field] = evaluate(model, weights, std::array{Expr::field(field)}, points)[0];
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto value_of = [&](const expr::Field& field) { return Expr(values[field][i]); };
    const double plain = evaluate(replace_fields(formula, value_of), points[i]);
    ASSERT_NEAR(compiled[i], plain, 1e-9 * (1 + std::abs(plain))) << print(model.problem, formula);
  }
}

TEST(Algebra, KeepsATermThatWouldCancelUnderASubstitution) {
  Recipe unscaled;
  unscaled.scale = false;
  const Model model = support::sample_model("system", unscaled, problem::Method::penalty);
  expr::Scope scope = scope_of(model.problem);
  for (const char* text : {"u'' + sign(u')*(u - x)", "u'' + sign(u')*(u - v)"}) {
    expect_plain_values(model, expr::parse({text}, scope));
  }
}

TEST(Algebra, CompiledResidualsEqualPlainEvaluation) {
  Random random(5);
  for (const problem::Method method : {problem::Method::penalty, problem::Method::trial}) {
    Recipe recipe;
    recipe.scale = method == problem::Method::trial;
    const Model model = support::sample_model("system", recipe, method);
    for (int trial = 0; trial < 600; ++trial) {
      expect_plain_values(model, random_formula(random, 2 + trial % 3));
    }
  }
}

}  // namespace
}  // namespace reprise::train
