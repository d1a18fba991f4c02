#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reprise/problem/form.h"

namespace reprise::problem {

/// The rising coordinates inside a range at which a part of the formulas that depends on that
/// variable alone is not analytic: a kink, a jump, a pole or a branch point, however it is spelt.
std::vector<double> singular_points(std::span<const expr::Expr> formulas, int axis,
                                    const Axis& range);

/// A coordinate at which a formula jumps along an axis, for generic values of its fields.
std::optional<double> find_jump(const Domain& domain, const expr::Expr& formula, int axis);

// A derivative across a jump holds an impulse, which the symbolic one lacks. A wrong solution would
// then have no residual, so these throw InputError.

/// For the derivatives that the problem's own text takes of formulas.
void check_differentiated(const Problem& problem);

/// For those that the equations take of the form, as u_xx does of abs(x - 1/2).
void check_smooth(const Problem& problem, Method method, const Form& form);

}  // namespace reprise::problem
