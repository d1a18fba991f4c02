#pragma once

#include <optional>
#include <vector>

#include "reprise/train/model.h"

namespace reprise::solve {

/// A partial equation on a box, as a state that is given at one end of time.
struct Evolution {
  int axis;  // of time
  double start, end;
  std::vector<int> space;  // the other axes

  /// As [unknown][order]: each derivative by time below the highest, at the start. An unknown
  /// without derivatives by time, such as a pressure, has none.
  std::vector<std::vector<expr::Expr>> initial;

  /// The other conditions.
  std::vector<problem::Condition> boundary;

  /// Whether all that those do is join the two ends of every axis.
  bool is_periodic;

  /// In two or more variables of space, if those all give values: a trial solution A + F N that
  /// meets them, whose F does not change with time.
  std::optional<problem::Form> boundary_form{};
};

/// Nothing if the problem is not of that kind, or does not give its initial state outright.
std::optional<Evolution> evolution_of(const train::Model& model);

}  // namespace reprise::solve
