#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "problem/checks/check_boundary.h"
#include "problem/complaints.h"
#include "problem/orders.h"
#include "reprise/base/spelling.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/notation.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Field;

void check_equations(const Problem& problem, Warnings& warnings) {
  const Place& place = problem.equations.front().place;
  const std::string cause =
      fmt::format("it has {} for {}", counted(double(problem.equations.size()), "equation"),
                  counted(double(problem.unknowns.size()), "unknown"));
  const std::string remedy = "Give one equation for each unknown.";
  if (problem.equations.size() < problem.unknowns.size())
    throw refusal(problem, place, cause, remedy);
  if (problem.equations.size() > problem.unknowns.size()) {
    warnings.push_back(warning(problem, place, cause + ", so it may have no solution", remedy));
  }
  check_unknowns_occur(problem);
}

/// The conditions that say something new. Refuses two that give one quantity different values.
std::vector<const Condition*> distinct_conditions(const Problem& problem, Warnings& warnings) {
  std::vector<const Condition*> distinct;
  std::map<Field, std::pair<const Condition*, Expr>> values;
  for (const Condition& condition : problem.conditions) {
    distinct.push_back(&condition);
    const std::vector<FieldTerm> terms = terms_of(condition.formula);
    if (terms.size() != 1 || !expr::is_linear(condition.formula)) continue;
    const Expr value = expr::without_fields(condition.formula) / terms[0].coefficient;
    const auto [entry, fresh] = values.try_emplace(terms[0].field, &condition, value);
    if (fresh) continue;
    distinct.pop_back();
    const auto& [earlier, earlier_value] = entry->second;
    const Points points = problem.domain.scattered(8);
    const auto peak = [&](const Expr& e) { return finite_peak(expr::evaluate(e, points.list())); };
    const std::string cause =
        fmt::format("`{}` and `{}` both give {}", earlier->text, condition.text,
                    print(problem, Expr::field(terms[0].field)));
    const std::string remedy =
        "Remove one of them. If it was meant for another point or another derivative, correct it.";
    if (peak(value - earlier_value) > 1e-9 * std::max(peak(value), 1e-5)) {
      throw refusal(problem, condition.place, cause + ", and they differ", remedy);
    }
    warnings.push_back(warning(problem, condition.place, cause, remedy));
  }
  return distinct;
}

/// Whether the formula keeps one sign, well away from 0, all along the domain.
bool stays_off_zero(const Problem& problem, const Expr& formula) {
  if (formula.has_fields()) return false;
  if (formula.is_constant()) return !formula.is(0);
  const std::vector<double> values = expr::evaluate(formula, dense_grid(problem).list());
  const double least = 1e-4 * finite_peak(values);
  return std::ranges::all_of(values, [&](double value) {
    return std::isfinite(value) && (values[0] > 0 ? value : -value) > least;
  });
}

/// Whether the equations plainly give each unknown's highest derivative, one after another, with
/// no singular point. Only then is the number of conditions certain: a singular point can stand
/// in for a condition, and an algebraic constraint lowers their number.
bool is_regular(const Problem& problem, const std::vector<int>& orders) {
  Problem dense = problem;
  dense.sample.reset();
  dense.points = {1001};
  dense.grid = GridKind::uniform;
  if (problem.equations.size() != orders.size() || !is_finite_on_grid(dense)) return false;
  std::set<int> solved;
  for (std::size_t pass = 0; pass < orders.size(); ++pass) {
    for (const Statement& equation : problem.equations) {
      std::vector<FieldTerm> leading = terms_of(equation.formula);
      std::erase_if(leading, [&](const FieldTerm& term) {
        return solved.contains(term.field.unknown) ||
               term.field.orders[0] < orders[term.field.unknown];
      });
      if (leading.size() == 1 && stays_off_zero(problem, leading[0].coefficient)) {
        solved.insert(leading[0].field.unknown);
      }
    }
  }
  return solved.size() == orders.size();
}

void check_ordinary(const Problem& problem, int given, Warnings& warnings) {
  const std::vector<int> orders = orders_along(problem, 0);
  const int needed = std::accumulate(orders.begin(), orders.end(), 0);
  if (given == needed) return;
  const Place& place = problem.conditions.empty() ? problem.place : problem.conditions.back().place;
  const bool certain = is_regular(problem, orders);
  const std::string cause =
      fmt::format("there are {}too {} conditions: {} of order {} needs {}, and there {} {}",
                  certain ? "" : "perhaps ", given < needed ? "few" : "many",
                  orders.size() == 1 ? "an equation" : "a system", needed, needed,
                  given == 1 ? "is" : "are", given);
  if (certain) {
    throw refusal(problem, place, cause,
                  fmt::format("{} {}.", given < needed ? "Add" : "Remove",
                              counted(std::abs(needed - given), "condition")));
  }
  warnings.push_back(
      warning(problem, place, cause,
              "That is right only if the equations have a singular point, such as r = 0, or "
              "include an algebraic constraint. Otherwise give as many conditions as the order."));
}

/// The usual count is one face for each order along an axis. A system may need fewer than the sum,
/// and a singular face stands in for its half.
void check_partial(const Problem& problem, const std::vector<const Condition*>& conditions,
                   Warnings& warnings) {
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    const auto given = std::ranges::count_if(conditions, [&](const Condition* condition) {
      return condition->part.fixes(axis) && condition->part.codimension() == 1;
    });
    const std::vector<int> orders = orders_along(problem, axis);
    const int least = std::ranges::max(orders);
    const int most = std::accumulate(orders.begin(), orders.end(), 0);
    if (given >= least && (given <= most || orders.size() > 1)) continue;
    const auto& [name, low, high] = problem.domain[axis];
    const int singular =
        is_singular_face(problem, axis, low) + is_singular_face(problem, axis, high);
    if (given < least && given + singular * ((least + 1) / 2) >= least) continue;
    const bool lacks_face = given < least && problem.domain.frame().is_space[axis];
    const auto bare = lacks_face ? point_without_condition(problem) : std::nullopt;
    warnings.push_back(warning(
        problem, problem.conditions.empty() ? problem.place : problem.conditions.front().place,
        fmt::format("there are perhaps too {0} conditions: the equations are of order {1} in {2}, "
                    "and {3} given at fixed values of {2}{4}",
                    given < least ? "few" : "many", least, name,
                    counted(double(given), "condition") + (given == 1 ? " is" : " are"),
                    bare ? "; the boundary has none at " + *bare : ""),
        fmt::format("An equation of order {} in {} usually needs {} along it. {}", least, name,
                    counted(least, "condition"), periodic_advice)));
  }
}

}  // namespace

void check_unknowns_occur(const Problem& problem) {
  const std::vector<int> orders = orders_along(problem, 0);
  if (const auto absent = std::ranges::find(orders, -1); absent != orders.end()) {
    throw refusal(problem, problem.equations.front().place,
                  fmt::format("the unknown {} appears in no equation",
                              problem.unknowns[absent - orders.begin()]),
                  "Use it in an equation, or take it out of `unknowns`.");
  }
}

Warnings check_counts(const Problem& problem) {
  Warnings warnings;
  check_equations(problem, warnings);
  for (const Statement& condition : problem.overruled) {
    warnings.push_back(warning(problem, condition.place,
                               fmt::format("`{}` has no effect, since earlier conditions already "
                                           "set the same quantity everywhere that it applies",
                                           condition.text),
                               "Where two such conditions overlap, the first in the list counts. "
                               "List this one earlier, or remove it."));
  }
  if (!is_box(problem)) {
    std::ranges::move(check_boundary(problem), std::back_inserter(warnings));
    return warnings;
  }
  const std::vector<const Condition*> conditions = distinct_conditions(problem, warnings);
  if (problem.dimension() == 1) {
    check_ordinary(problem, static_cast<int>(conditions.size()), warnings);
  } else {
    check_partial(problem, conditions, warnings);
  }
  return warnings;
}

}  // namespace reprise::problem
