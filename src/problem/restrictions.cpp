#include "reprise/problem/restrictions.h"

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <unordered_set>

#include "problem/complaints.h"
#include "reprise/expr/subformulas.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Op;

std::optional<Restriction> restriction_of(const Expr& call, const Condition* condition) {
  const Expr& argument = call.op() == Op::divide ? call.right() : call.left();
  if (!argument.has_fields()) return std::nullopt;
  const auto needs = [&](const Expr& margin, bool is_steep = true) {
    return Restriction{call, argument, margin, is_steep, condition};
  };
  const Expr size = Expr::apply(Op::abs, argument);
  switch (call.op()) {
    case Op::sqrt:
    case Op::log: return needs(argument);
    case Op::asin:
    case Op::acos:
    case Op::atanh: return needs(1 - size);
    case Op::acosh: return needs(argument - 1);
    case Op::divide: return needs(size);
    case Op::power: {
      if (!call.right().is_constant()) return needs(argument);
      const double exponent = call.right().value();
      if (exponent != std::round(exponent)) return needs(argument, exponent < 1);
      return exponent < 0 ? std::optional(needs(size)) : std::nullopt;
    }
    default: return std::nullopt;
  }
}

}  // namespace

std::vector<Restriction> restrictions(const Problem& problem) {
  std::vector<Restriction> found;
  std::unordered_set<std::uint64_t> seen;
  const auto add = [&](const Expr& formula, const Condition* condition) {
    for (const Expr& e : expr::subformulas_around_fields({&formula, 1})) {
      if (operand_count(e.op()) == 0 || !seen.insert(e.fingerprint()).second) continue;
      if (const auto restriction = restriction_of(e, condition)) found.push_back(*restriction);
    }
  };
  for (const Statement& equation : problem.equations) add(equation.formula, nullptr);
  for (const Condition& condition : problem.conditions) add(condition.formula, &condition);
  return found;
}

std::string explain_fault(const Problem& problem, int code) {
  const std::vector<Restriction> all = restrictions(problem);
  if (code < 0 || code / 2 >= std::ssize(all)) return "";
  const Restriction& restriction = all[code / 2];
  const bool undefined = code == fault_code(code / 2, false);
  const std::string call = shown(problem, restriction.call, "a function of the unknowns");
  const std::string argument = shown(problem, restriction.argument, "its argument");
  const bool needs_positive = restriction.margin == restriction.argument;
  if (undefined && needs_positive) {
    return fmt::format(
        "{0} has no value, since {1} {2} went negative. Write abs({2}) there, or give a `guess` "
        "that keeps it positive.",
        call, restriction.call.op() == Op::power ? "its base" : "its argument", argument);
  }
  if (undefined) {
    return fmt::format(
        "{} has no value, since {} reached a value that it cannot take. Give a `guess` that keeps "
        "it away, or restate the equation without that term.",
        call, argument);
  }
  return fmt::format(
      "{} has an infinite slope at a training point, where {} is 0. If a condition puts it there, "
      "set grid = \"midpoints\". Otherwise add a small constant to round it off.",
      call, shown(problem, restriction.margin, "its argument"));
}

}  // namespace reprise::problem
