#include "problem/stand_ins.h"

#include <vector>

#include "reprise/base/random.h"
#include "reprise/expr/calculus.h"
#include "reprise/problem/sequence.h"

namespace reprise::problem {

expr::Expr at_any_state(const expr::Expr& formula) {
  return expr::replace_fields(formula, [](const expr::Field&) { return expr::Expr(0.7); });
}

expr::Expr with_unrelated_fields(const expr::Expr& formula) {
  return expr::replace_fields(formula, [](const expr::Field& field) {
    return expr::Expr(Random(expr::Expr::field(field).fingerprint()).uniform(1, 2));
  });
}

expr::Expr with_some_normal(const expr::Expr& formula) {
  if (!formula.has_normal()) return formula;
  const expr::Point some = halton(2, expr::max_variables);
  return expr::with_normal(formula, std::vector<expr::Expr>(some.begin(), some.end()));
}

}  // namespace reprise::problem
