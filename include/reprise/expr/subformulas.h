#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "reprise/expr/expression.h"

namespace reprise::expr {

/// Gives each distinct subformula a result, once. A formula may use one part many times, so a plain
/// recursion can take exponential time.
template <typename Result>
class Walk {
 public:
  /// `visit(formula, of)` works out a result, and calls `of(operand)` for those that it needs.
  template <typename Visit>
  Result operator()(const Expr& formula, const Visit& visit) {
    if (const auto known = results_.find(formula.fingerprint()); known != results_.end())
      return known->second;
    Result result =
        visit(formula, [&](const Expr& part) -> Result { return (*this)(part, visit); });
    set(formula, result);
    return result;
  }

  /// Fixes the result of a formula that has none yet, which is then never entered.
  void set(const Expr& formula, Result result) {
    results_.emplace(formula.fingerprint(), std::move(result));
  }

 private:
  std::unordered_map<std::uint64_t, Result> results_;
};

/// The distinct subformulas, each after its operands and the left before the right.
std::vector<Expr> subformulas(std::span<const Expr> formulas);

/// The same, but without the insides of those that hold no field.
std::vector<Expr> subformulas_around_fields(std::span<const Expr> formulas);

/// The largest subformulas that vary with the point but hold no field.
std::vector<Expr> fixed_parts(std::span<const Expr> formulas);

}  // namespace reprise::expr
