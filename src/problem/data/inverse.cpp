#include "reprise/problem/inverse.h"

#include <algorithm>
#include <utility>

#include "problem/scales/size_estimate.h"
#include "problem/stand_ins.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/well_posed.h"

namespace reprise::problem {
namespace {

/// Of a problem that lacks some. On a box an unknown takes one face for each order along each axis,
/// in its own equation.
bool lacks_faces(const Problem& problem, int unknown, const Statement& equation) {
  if (!is_box(problem)) return true;
  const auto is_own = [&](const expr::Field& field) { return field.unknown == unknown; };
  expr::Orders needed{};
  for (const expr::Field& field : expr::fields(equation.formula)) {
    if (is_own(field))
      std::ranges::transform(needed, field.orders, needed.begin(), std::ranges::max);
  }
  return expr::total(needed) > std::ranges::count_if(problem.conditions, [&](const Condition& of) {
           return of.part.codimension() < problem.dimension() &&
                  std::ranges::any_of(expr::fields(of.formula), is_own);
         });
}

/// The problem in which some unknowns are taken as given.
Problem with_given(Problem problem, const std::vector<int>& given) {
  const auto is_given = [&](int unknown) { return std::ranges::binary_search(given, unknown); };
  const auto replace = [&](Statement& statement) {
    statement.formula = expr::replace_fields(statement.formula, [&](expr::Field field) {
      if (is_given(field.unknown)) return expr::Expr(expr::total(field.orders) == 0 ? 1 : 0.5);
      field.unknown -= int(std::ranges::lower_bound(given, field.unknown) - given.begin());
      return expr::Expr::field(field);
    });
  };
  const auto is_idle = [](const Statement& statement) { return !statement.formula.has_fields(); };
  std::ranges::for_each(problem.equations, replace);
  std::ranges::for_each(problem.conditions, replace);
  std::erase_if(problem.equations, is_idle);
  std::erase_if(problem.conditions, is_idle);
  for (int removed = 0; const auto unknown : given)
    problem.unknowns.erase(problem.unknowns.begin() + unknown - removed++);
  problem.exact.clear();
  problem.guess.clear();
  problem.overruled.clear();
  return problem;
}

}  // namespace

bool has_made_up_data(const Problem& problem) {
  return std::ranges::any_of(problem.data,
                             [](const Measurements& each) { return each.made_up.has_value(); });
}

expr::Expr leaf_of(const Problem& problem, int constant) {
  const FittedConstant& fitted = problem.fitted[constant];
  return expr::Expr::fitted({constant, fitted.guess, fitted.name});
}

std::vector<double> fitted_values(const Problem& problem, std::span<const double> weights) {
  std::vector<double> values(problem.fitted.size());
  std::ranges::transform(problem.fitted, weights.last(values.size()), values.begin(),
                         &FittedConstant::value);
  return values;
}

std::optional<expr::Expr> at_truth(const Problem& problem, const expr::Expr& formula) {
  bool is_known = true;
  const expr::Expr replaced = expr::replace_fitted(formula, [&](int constant) {
    is_known = is_known && problem.fitted[constant].truth;
    return problem.fitted[constant].truth.value_or(1);
  });
  return is_known ? std::optional(replaced) : std::nullopt;
}

Problem forward_problem(const Problem& problem, std::span<const double> constants) {
  Problem forward = problem;
  forward.fitted.clear();
  forward.data.clear();
  const auto fix = [&](expr::Expr& formula) {
    formula = expr::replace_fitted(formula, [&](int constant) { return constants[constant]; });
  };
  const auto put_in = [&](auto& holder) { fix(holder.formula); };
  std::ranges::for_each(forward.equations, put_in);
  std::ranges::for_each(forward.conditions, put_in);
  std::ranges::for_each(forward.differentiated, put_in);
  for (auto& [name, parameter] : forward.parameters) put_in(parameter);
  const auto is_idle = [](const Statement& statement) { return !statement.formula.has_fields(); };
  std::erase_if(forward.conditions, is_idle);
  std::ranges::for_each(forward.balances.equations, fix);
  std::ranges::for_each(forward.balances.fluxes, fix);
  if (!forward.balances.fluxes.empty()) forward.interfaces = find_interfaces(forward);
  return forward;
}

std::optional<Problem> true_problem(const Problem& problem) {
  std::vector<double> values;
  for (const FittedConstant& constant : problem.fitted) {
    if (!constant.truth) return std::nullopt;
    values.push_back(*constant.truth);
  }
  return forward_problem(problem, values);
}

bool has_full_conditions(const Problem& problem) {
  try {
    check_counts(problem);
  } catch (const InputError&) {
    return false;
  }
  return open_unknowns(problem).empty();
}

std::vector<int> unknown_fields(const Problem& problem) {
  const std::vector<int> owners = equation_owners(problem);
  std::vector<int> fields;
  for (int unknown = 0; unknown < std::ssize(problem.unknowns); ++unknown) {
    const auto own = std::ranges::find(owners, unknown);
    if (own == owners.end()) {
      if (owners.size() < problem.unknowns.size()) fields.push_back(unknown);
      continue;
    }
    // An equation such as a_t = 0 only says what a field depends on, unless a face gives its
    // values.
    const expr::Expr& equation = problem.equations[own - owners.begin()].formula;
    if (problem.dimension() == 1 || owners.size() == 1 || equation.op() != expr::Op::field ||
        expr::total(equation.field().orders) != 1)
      continue;
    const auto axis =
        int(std::ranges::max_element(equation.field().orders) - equation.field().orders.begin());
    if (std::ranges::none_of(problem.conditions, [&](const Condition& of) {
          return of.part.fixes(axis) && of.part.codimension() == 1 &&
                 std::ranges::count(expr::fields(of.formula), unknown, &expr::Field::unknown) > 0;
        }))
      fields.push_back(unknown);
  }
  return fields;
}

std::vector<int> open_unknowns(const Problem& problem) {
  std::vector<int> open = unknown_fields(problem);
  if (problem.dimension() == 1) return open;
  const std::vector<int> owners = equation_owners(problem);
  // A system may need fewer faces than its orders, as a pressure needs none.
  const Problem rest = with_given(problem, open);
  if (rest.equations.empty() || rest.unknowns.empty()) return open;
  try {
    const std::optional<IllPosedness> fault = find_ill_posedness(rest);
    if (!fault && check_counts(rest).empty() && rest.conditions.size() >= rest.unknowns.size())
      return open;
  } catch (const InputError&) {
    // Then the faces are counted.
  }
  for (std::size_t e = 0; e < owners.size(); ++e) {
    if (std::ranges::count(open, owners[e]) == 0 &&
        lacks_faces(problem, owners[e], problem.equations[e]))
      open.push_back(owners[e]);
  }
  std::ranges::sort(open);
  return open;
}

std::optional<Combination> sole_combination(const Problem& problem, int first, int second) {
  std::vector<expr::Expr> formulas;
  for (const Statement* statement : statements_of(problem)) formulas.push_back(statement->formula);
  for (const Measurements& each : problem.data) formulas.push_back(each.formula);
  const auto size_of = [&](int constant) {
    return problem.fitted[constant].guess == 0 ? 1 : problem.fitted[constant].guess;
  };
  // At arbitrary points, and for arbitrary values of the fields.
  const auto values_for = [&](double a, double b) {
    std::vector<double> all;
    for (const expr::Expr& formula : formulas) {
      const expr::Expr fixed = expr::replace_fitted(formula, [&](int j) {
        if (j == first) return a;
        return j == second ? b : size_of(j);
      });
      const expr::Expr plain = with_some_normal(with_unrelated_fields(fixed));
      std::ranges::copy(expr::evaluate(plain, problem.domain.scattered(4).list()),
                        std::back_inserter(all));
    }
    return all;
  };
  const double a = size_of(first), b = 1.1 * size_of(second),
               shift = 0.2 * std::min(std::abs(a), std::abs(b));
  const auto is_same = [&, before = values_for(a, b)](double other_a, double other_b) {
    return std::ranges::equal(before, values_for(other_a, other_b), [](double x, double y) {
      return !(std::abs(x - y) > 1e-12 * std::abs(x));
    });
  };
  if (is_same(1.25 * a, b / 1.25)) return Combination{expr::Op::multiply, "product", "*"};
  if (is_same(1.25 * a, 1.25 * b)) return Combination{expr::Op::divide, "ratio", "/"};
  if (is_same(a + shift, b - shift)) return Combination{expr::Op::add, "sum", " + "};
  if (is_same(a + shift, b + shift)) return Combination{expr::Op::subtract, "difference", " - "};
  return std::nullopt;
}

std::vector<double> measured_values(const Problem& problem, int unknown) {
  std::vector<double> values;
  for (const Measurements& each : problem.data) {
    if (each.unknown() != unknown) continue;
    if (each.made_up && problem.reference) {
      std::ranges::copy_if(problem.reference->values(size_samples)[unknown],
                           std::back_inserter(values),
                           [](double value) { return !std::isnan(value); });
    }
    if (each.made_up && problem.exact.empty()) continue;
    // Made-up data differ by seed, and the scales must not.
    std::ranges::copy(each.made_up ? expr::evaluate(expr::hold(problem.exact[unknown].formula,
                                                               each.formula.field().site),
                                                    problem.domain.scattered(size_samples).list())
                                   : each.readings().values,
                      std::back_inserter(values));
  }
  return values;
}

}  // namespace reprise::problem
