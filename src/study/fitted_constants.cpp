#include "study/fitted_constants.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "reprise/expr/calculus.h"
#include "reprise/expr/subformulas.h"
#include "reprise/problem/inverse.h"
#include "reprise/study/limits.h"
#include "study/layout.h"

namespace reprise::study {
namespace {

using problem::FittedConstant;

Type<double> finite_number() { return real('(', -HUGE_VAL, HUGE_VAL, ')'); }

std::string first_fitted(const expr::Expr& formula) {
  const std::vector<expr::Expr> parts = expr::subformulas({&formula, 1});
  return std::ranges::find(parts, expr::Op::fitted, &expr::Expr::op)->fitted().name;
}

/// The place of a jump has no derivative, so training would leave it at its guess.
void refuse_fitted_jumps(const problem::Problem& problem) {
  for (const problem::Statement* statement : statements_of(problem)) {
    for (const expr::Expr& level : expr::jump_levels(statement->formula)) {
      if (!level.has_fitted()) continue;
      throw InputError(
          statement->place,
          fmt::format("{} cannot be fitted, since it moves a jump", first_fitted(level)),
          "Write a smooth step in its place, such as tanh((x - c)/0.05).");
    }
  }
}

void require_use(const problem::Problem& problem) {
  std::set<int> used;
  const auto note = [&](const expr::Expr& formula) {
    expr::replace_fitted(formula, [&](int constant) {
      used.insert(constant);
      return leaf_of(problem, constant);
    });
  };
  for (const problem::Statement* statement : statements_of(problem)) note(statement->formula);
  for (const problem::Measurements& each : problem.data) note(each.formula);
  for (int constant = 0; constant < std::ssize(problem.fitted); ++constant) {
    if (used.contains(constant)) continue;
    const FittedConstant& idle = problem.fitted[constant];
    throw InputError(idle.place,
                     fmt::format("no equation or condition uses the constant '{}'", idle.name),
                     "Use it in one, or take it out of `fit`.");
  }
}

}  // namespace

const std::vector<Key<FittedConstant>>& fit_keys() {
  const auto own = [](const char* name, double FittedConstant::*member, const char* help) {
    return key<FittedConstant>("problem.NAME.fit.CONSTANT", name, finite_number(), "", help,
                               member);
  };
  static const std::vector keys{
      own("guess", &FittedConstant::guess, "The value that the constant starts from. Required."),
      own("above", &FittedConstant::low, "A lower bound, which the constant stays above."),
      own("below", &FittedConstant::high, "An upper bound, which the constant stays below.")};
  return keys;
}

Type<FittedConstant> fitted_constant() {
  return {"a guess, or a table such as { guess = 1, above = 0, below = 5 }",
          [](const Value& value) {
            FittedConstant constant{value.key, value.key_place};
            if (!value.is(Value::Kind::table)) {
              constant.guess = finite_number().read(value);
              return constant;
            }
            check_keys(value, "fit." + value.key, names_of(fit_keys()));
            read_table(fit_keys(), value, constant);
            if (value.find("guess") == nullptr) throw Mismatch{&value, "Add a `guess`."};
            if (constant.low < constant.guess && constant.guess < constant.high) return constant;
            throw InputError(
                value.place,
                fmt::format("the guess of {}, {:g}, is not within its bounds of {:g} and {:g}",
                            value.key, constant.guess, constant.low, constant.high),
                "Give a guess that is strictly between `above` and `below`, and about as far from "
                "them as you expect the constant to be.");
          }};
}

void declare_fitted(const ProblemTable& table, expr::Scope& scope, problem::Problem& problem) {
  require_at_most(double(table.fit.size()), limits::constants, "constant", table.place,
                  "Fit fewer, or make them one unknown field.");
  expr::Scope plain = scope;
  for (const auto& [name, given] : table.fit) {
    FittedConstant& constant = problem.fitted.emplace_back(given);
    if (table.parameters.contains(name)) {
      const expr::Expr truth = expr::parse_parameter(name, plain);
      if (!truth.is_constant()) {
        throw InputError(table.parameters.at(name).place,
                         fmt::format("the true value of {} is not a number", name),
                         "To find a function, list it in `unknowns` and not in `fit`.");
      }
      constant.truth = truth.value();
    }
    scope.parameters[name].value = leaf_of(problem, int(problem.fitted.size()) - 1);
  }
  for (const auto& [name, parameter] : plain.parameters) {
    if (parameter.used && !table.fit.contains(name)) scope.parameters[name].used = true;
  }
}

void refuse_fitted(const expr::Region& region, const Place& place) {
  for (const expr::Region* inequality : inequalities(region)) {
    if (!inequality->level.has_fitted()) continue;
    throw InputError(place,
                     fmt::format("{} cannot be fitted, since it moves the boundary or a condition",
                                 first_fitted(inequality->level)),
                     "Map the problem to a fixed domain, so that the constant moves into the "
                     "equations.");
  }
}

void check_fitted(const problem::Problem& problem) {
  if (problem.fitted.empty()) return;
  require_use(problem);
  refuse_fitted_jumps(problem);
}

void replace_fitted_in_solutions(problem::Problem& problem) {
  for (problem::Statement& guess : problem.guess) {
    guess.formula = expr::replace_fitted(
        guess.formula, [&](int constant) { return problem.fitted[constant].guess; });
  }
  for (problem::Statement& exact : problem.exact) {
    const std::optional<expr::Expr> known = at_truth(problem, exact.formula);
    if (!known) {
      throw InputError(exact.place, "`exact` uses a fitted constant that has no true value",
                       "Give that value in `parameters`, which training never sees.");
    }
    exact.formula = *known;
  }
}

}  // namespace reprise::study
