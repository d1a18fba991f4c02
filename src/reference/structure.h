#pragma once

#include <array>
#include <optional>
#include <vector>

#include "reprise/problem/problem.h"

namespace reprise::reference {

/// How a problem's conditions answer to the derivatives in its equations.
struct Structure {
  /// For each unknown and axis: the order of its equation, and how many of the conditions that
  /// this order calls for are missing. Being finite at a singular end stands in for those.
  std::vector<expr::Orders> orders, missing;
  std::array<bool, expr::max_variables> singular_at_high{};

  /// Conditions that follow from the problem's, and go with an order raised by one.
  std::vector<problem::Condition> implied;

  /// For each of the problem's conditions and then of those, the axis it holds and the unknown
  /// whose order it counts against.
  struct Role {
    int axis, unknown;
  };
  std::vector<Role> roles;

  /// Whether some unknown has fewer conditions of its own than its highest derivative calls for,
  /// as the pressure has in a flow.
  bool is_mixed = false;

  /// An axis whose conditions all lie at `start`, so that the solution can be marched along it,
  /// or -1.
  int time = -1;
  double start = 0;
};

/// A point inside the domain at which no coefficient is likely to vanish.
expr::Point typical_point(const problem::Problem& problem);

/// The derivative of a formula by a field, where all fields have some value of order 1.
double typical_coefficient(const expr::Expr& formula, const expr::Field& field,
                           const expr::Point& point);

/// Throws Failure if the conditions are too many or too few, or do not each hold one variable.
Structure analyse(const problem::Problem& problem);

}  // namespace reprise::reference
