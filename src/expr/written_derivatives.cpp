#include "expr/written_derivatives.h"

#include <fmt/format.h>

#include <algorithm>

#include "reprise/expr/calculus.h"

namespace reprise::expr {
namespace {

/// Whether the formula holds a step along that axis, whose derivative is no function.
bool has_jump(const Expr& formula, int axis) {
  return std::ranges::any_of(jump_levels(formula),
                             [&](const Expr& level) { return level.depends_on(axis); });
}

/// The field that stands for a formula among the scope's fluxes.
Expr as_flux(const Expr& formula, std::vector<Expr>& fluxes) {
  const auto is_flux = [](const Field& field) { return field.unknown < 0; };
  if (formula.op() == Op::field ||
      (jump_levels(formula).empty() && std::ranges::none_of(fields(formula), is_flux))) {
    return formula;
  }
  if (std::ranges::find(fluxes, formula) == fluxes.end()) fluxes.push_back(formula);
  return Expr::field({static_cast<int>(fluxes.begin() - std::ranges::find(fluxes, formula)) - 1});
}

}  // namespace

void check_order(const Cursor& cursor, double order, const Token& at) {
  if (order <= max_order) return;
  cursor.fail(at, fmt::format("this derivative is past the limit of order {}", max_order),
              "Bring in an unknown for a lower derivative, and write a system.");
}

Expr differentiate(const Cursor& cursor, const Expr& formula, const Expr& written, int axis,
                   const Token& at) {
  Scope& scope = cursor.scope();
  if (formula.has_normal()) {
    cursor.fail(at, "the normal has no derivative, since it exists only on the boundary",
                "Differentiate first, as in n_x*u_xy + n_y*u_yy.");
  }
  for (const Field& field : fields(formula)) {
    check_order(cursor, total(field.orders) + 1, at);
    if (!field.site[axis]) continue;
    cursor.fail(at, fmt::format("{} is already held at a number here", scope.variables[axis]),
                fmt::format("Differentiate first and give the point after, as in {}_{}(...).",
                            scope.unknowns[field.unknown], scope.variables[axis]));
  }
  if (formula.op() != Op::field)
    scope.differentiated.push_back({formula, axis, cursor.place(), has_jump(written, axis)});
  return cursor.checked(derivative(scope.fluxes ? as_flux(formula, *scope.fluxes) : formula, axis),
                        at);
}

}  // namespace reprise::expr
