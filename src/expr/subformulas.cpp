#include "reprise/expr/subformulas.h"

#include <variant>

namespace reprise::expr {
namespace {

std::vector<Expr> post_order(std::span<const Expr> formulas, bool only_around_fields) {
  std::vector<Expr> found;
  const auto visit = [&](const Expr& e, const auto& enter) -> std::monostate {
    const int operands = only_around_fields && !e.has_fields() ? 0 : operand_count(e.op());
    if (operands > 0) enter(e.left());
    if (operands > 1) enter(e.right());
    found.push_back(e);
    return {};
  };
  Walk<std::monostate> walk;
  for (const Expr& formula : formulas) walk(formula, visit);
  return found;
}

}  // namespace

std::vector<Expr> subformulas(std::span<const Expr> formulas) {
  return post_order(formulas, false);
}

std::vector<Expr> subformulas_around_fields(std::span<const Expr> formulas) {
  return post_order(formulas, true);
}

std::vector<Expr> fixed_parts(std::span<const Expr> formulas) {
  std::vector<Expr> parts = subformulas_around_fields(formulas);
  std::erase_if(parts, [](const Expr& e) { return e.has_fields() || e.is_constant(); });
  return parts;
}

}  // namespace reprise::expr
