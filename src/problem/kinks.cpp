#include "kinks.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Op;

/// The operands of abs and sign.
std::vector<Expr> switches_of(const Form& form) {
  std::vector<Expr> switches, pending = form;
  std::unordered_set<std::uint64_t> seen;
  while (!pending.empty()) {
    const Expr next = pending.back();
    pending.pop_back();
    if (operand_count(next.op()) == 0 || !seen.insert(next.fingerprint()).second) continue;
    if (next.op() == Op::abs || next.op() == Op::sign) switches.push_back(next.left());
    pending.push_back(next.left());
    pending.push_back(next.right());
  }
  return switches;
}

/// Adds a point just before and one just after each change of sign along a line through `point`.
void add_sides(const Expr& formula, const Axis& range, int axis, const expr::Point& point,
               std::vector<expr::Point>& sides) {
  std::vector<expr::Point> line;
  for (const double x : coordinates(range, 997, GridKind::midpoints))
    line.emplace_back(point)[axis] = x;
  const std::vector<double> values = expr::evaluate(formula, line);
  for (std::size_t i = 1; i < line.size() && sides.size() < 64; ++i) {
    if ((values[i - 1] < 0) == (values[i] < 0)) continue;
    expr::Point low = line[i - 1], high = line[i], middle = low;
    for (int step = 0; step < 30; ++step) {
      middle[axis] = (low[axis] + high[axis]) / 2;
      ((expr::evaluate(formula, middle) < 0) == (values[i] < 0) ? high : low) = middle;
    }
    sides.insert(sides.end(), {low, high});
  }
}

std::optional<Crossing> jump_of(const Problem& problem, const Expr& formula, int axis,
                                std::span<const expr::Point> sides) {
  const Expr plain = expr::replace_fields(formula, [](const expr::Field&) { return Expr(1.0); });
  const double size = finite_peak(expr::evaluate(plain, problem.domain.scattered(32).list()));
  const std::vector<double> values = expr::evaluate(plain, sides);
  for (std::size_t i = 0; i < values.size(); i += 2) {
    if (std::abs(values[i + 1] - values[i]) > 1e-5 * size)
      return Crossing{axis, sides[i + 1][axis]};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Crossing> differentiated_jump(const Problem& problem, const Form& form) {
  const std::vector<Expr> switches = switches_of(form);
  for (int axis = 0; axis < problem.dimension() && !switches.empty(); ++axis) {
    std::vector<expr::Point> sides;
    const Points lines = problem.domain.scattered(3);
    for (const Expr& operand : switches) {
      for (const expr::Point& point : lines.list())
        add_sides(operand, problem.domain[axis], axis, point, sides);
    }
    if (sides.empty()) continue;
    for (const Statement& equation : problem.equations) {
      for (const expr::Field& field : expr::fields(equation.formula)) {
        Expr lower = form[field.unknown];
        for (int order = 0; order < field.orders[axis]; ++order) {
          if (const auto jump = jump_of(problem, lower, axis, sides)) return jump;
          lower = expr::derivative(lower, axis);
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace reprise::problem
