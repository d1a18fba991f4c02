#include "reference/structure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "reference/work_budget.h"
#include "reprise/base/spelling.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/time_axis.h"

namespace reprise::reference {
namespace {

/// A coefficient this many times larger or smaller at an end than inside has a pole or a zero
/// there, up to rounding.
constexpr double pole_ratio = 1e12, zero_ratio = 1e-12;

/// Generic values, at which formulas seldom vanish: the golden section, and a value for all fields.
constexpr double typical_fraction = 0.381966, typical_field = 0.7;

using expr::Field;
using problem::Problem;
using FieldLists = std::vector<std::vector<Field>>;

FieldLists fields_of(const auto& statements) {
  FieldLists lists;
  for (const problem::Statement& statement : statements) {
    lists.push_back(expr::fields(statement.formula));
  }
  return lists;
}

int sum(const std::vector<int>& numbers) { return std::reduce(numbers.begin(), numbers.end()); }

/// Whether an equation reads an unknown at a fixed point, which rules out marching.
bool is_nonlocal(const FieldLists& equations) {
  return std::ranges::any_of(equations, [](const std::vector<Field>& fields) {
    return std::ranges::any_of(fields,
                               [](const Field& field) { return field.site[0].has_value(); });
  });
}

int held_axis(const std::vector<Field>& condition) {
  const auto is_held = [](const std::optional<double>& value) { return value.has_value(); };
  if (condition.empty() || std::ranges::count_if(condition[0].site, is_held) != 1) {
    throw Failure("a condition lies on an edge, or at a point without giving a value");
  }
  const expr::Site& site = condition[0].site;
  return static_cast<int>(std::ranges::find_if(site, is_held) - site.begin());
}

/// Each unknown's highest derivative along an axis. If those call for more conditions than there
/// are, as where v = u_x names a derivative, the orders of the pairing of equations with unknowns
/// that has the largest sum, which is the number truly needed (Pryce).
std::vector<int> orders_along(const FieldLists& equations, int axis, int conditions) {
  constexpr int absent = -1000, most_paired = 8;
  const std::size_t count = equations.size();
  std::vector<int> highest(count);
  std::vector table(count, std::vector(count, absent));
  for (std::size_t i = 0; i < count; ++i) {
    for (const Field& field : equations[i]) {
      table[i][field.unknown] = std::max(table[i][field.unknown], field.orders[axis]);
      highest[field.unknown] = std::max(highest[field.unknown], field.orders[axis]);
    }
  }
  if (sum(highest) <= conditions || count > most_paired) return highest;
  std::vector<int> partners(count), paired(count), best(count, absent);
  std::iota(partners.begin(), partners.end(), 0);
  do {
    for (std::size_t k = 0; k < count; ++k) paired[k] = table[partners[k]][k];
    if (sum(paired) > sum(best)) best = paired;
  } while (std::next_permutation(partners.begin(), partners.end()));
  return sum(best) < 0 ? highest : best;
}

/// Whether a highest derivative's coefficient vanishes at an end, or any coefficient has a pole.
bool is_singular(const Problem& problem, const std::vector<int>& orders, int axis, double end) {
  const expr::Point within = typical_point(problem);
  expr::Point at_end = within;
  at_end[axis] = end;
  for (const problem::Statement& equation : problem.equations) {
    for (const Field& field : expr::fields(equation.formula)) {
      const double inside = std::abs(typical_coefficient(equation.formula, field, within));
      const double there = std::abs(typical_coefficient(equation.formula, field, at_end));
      const bool leads = field.orders[axis] > 0 && field.orders[axis] == orders[field.unknown];
      if (!(there <= pole_ratio * inside) || (leads && there < zero_ratio * inside)) return true;
    }
  }
  return false;
}

/// Gives each condition on an axis to an unknown that still needs one: to one of its own if it
/// can, and those with the least choice first.
void assign_roles(const FieldLists& conditions, std::vector<int> on_axis, int axis,
                  Structure& structure) {
  std::ranges::stable_sort(on_axis, {}, [&](int c) {
    return conditions[c].front().unknown != conditions[c].back().unknown;
  });
  const auto assign = [&](int c, int unknown) {
    if (structure.roles[c].unknown >= 0 || structure.missing[unknown][axis] == 0) return;
    structure.roles[c].unknown = unknown;
    --structure.missing[unknown][axis];
  };
  for (const int c : on_axis) {
    for (const Field& field : conditions[c]) assign(c, field.unknown);
  }
  for (const int c : on_axis) {
    if (structure.roles[c].unknown < 0) structure.is_mixed = true;
    for (int k = 0; k < static_cast<int>(structure.orders.size()); ++k) assign(c, k);
  }
}

/// The one place at which the conditions on an axis give lower derivatives, if there is one.
std::optional<double> common_start(const Problem& problem, const FieldLists& conditions,
                                   const std::vector<int>& on_axis, const std::vector<int>& orders,
                                   int axis) {
  for (const int c : on_axis) {
    for (const Field& field : conditions[c]) {
      if (field.orders[axis] >= orders[field.unknown]) return std::nullopt;
    }
  }
  return problem::start_along(problem, axis);
}

/// Collocation of a periodic derivative of odd order has a sawtooth that nothing damps, and that
/// grows where a speed changes sign. So the next derivative is made continuous and periodic too.
void even_periodic_orders(const Problem& problem, int axis, Structure& structure) {
  for (int k = 0; k < static_cast<int>(structure.orders.size()); ++k) {
    const auto jump = [&](int order, int sign) {
      Field low{k}, high{k};
      low.orders[axis] = high.orders[axis] = order;
      low.site[axis] = problem.domain[axis].low;
      high.site[axis] = problem.domain[axis].high;
      if (sign < 0) std::swap(low, high);
      return expr::Expr::field(high) - expr::Expr::field(low);
    };
    int& order = structure.orders[k][axis];
    int periodic = 0;
    while (std::ranges::any_of(problem.conditions, [&](const problem::Statement& condition) {
      return condition.formula == jump(periodic, 1) || condition.formula == jump(periodic, -1);
    })) {
      ++periodic;
    }
    if (order % 2 == 0 || periodic != order) continue;
    structure.implied.emplace_back(problem::Statement{jump(order++, 1), {}, {}});
    structure.roles.push_back({axis, k});
  }
}

}  // namespace

expr::Point typical_point(const Problem& problem) {
  expr::Point point{};
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    point[axis] = std::lerp(problem.domain[axis].low, problem.domain[axis].high, typical_fraction);
  }
  return point;
}

double typical_coefficient(const expr::Expr& formula, const Field& field,
                           const expr::Point& point) {
  const auto typical = [](const Field&) { return expr::Expr(typical_field); };
  return expr::evaluate(expr::replace_fields(expr::partial(formula, field), typical), point);
}

Structure analyse(const Problem& problem) {
  const std::size_t unknowns = problem.unknowns.size();
  if (problem.equations.size() != unknowns) {
    throw Failure(fmt::format("it has {} for {}, and the numerical method needs one for each",
                              counted(double(problem.equations.size()), "equation"),
                              counted(double(unknowns), "unknown")));
  }
  const FieldLists equations = fields_of(problem.equations);
  const FieldLists conditions = fields_of(problem.conditions);
  Structure structure;
  structure.orders.resize(unknowns);
  structure.missing.resize(unknowns);
  std::vector<std::vector<int>> on_axis(problem.domain.size());
  for (const std::vector<Field>& condition : conditions) {
    on_axis[held_axis(condition)].push_back(static_cast<int>(structure.roles.size()));
    structure.roles.push_back({held_axis(condition), -1});
  }
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    const problem::Axis& range = problem.domain[axis];
    const int given = static_cast<int>(on_axis[axis].size());
    const std::vector<int> orders = orders_along(equations, axis, given);
    if (orders != orders_along(equations, axis, std::numeric_limits<int>::max()))
      structure.is_mixed = true;
    if (given == sum(orders)) {
      const std::optional<double> start =
          common_start(problem, conditions, on_axis[axis], orders, axis);
      if (start && !is_nonlocal(equations)) {
        structure.time = axis;
        structure.start = *start;
      }
    } else {
      const bool at_low = is_singular(problem, orders, axis, range.low);
      structure.singular_at_high[axis] = !at_low && is_singular(problem, orders, axis, range.high);
      if (given > sum(orders) || !(at_low || structure.singular_at_high[axis])) {
        throw Failure(fmt::format("its equations call for {} conditions along {}, and it has {}",
                                  sum(orders), range.name, given));
      }
    }
    for (std::size_t k = 0; k < unknowns; ++k) {
      structure.orders[k][axis] = structure.missing[k][axis] = orders[k];
    }
    assign_roles(conditions, on_axis[axis], axis, structure);
    if (problem.dimension() > 1) even_periodic_orders(problem, axis, structure);
  }
  return structure;
}

}  // namespace reprise::reference
