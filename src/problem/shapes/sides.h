#pragma once

#include "reprise/problem/problem.h"

namespace reprise::problem {

/// A smooth piece of an interface, between two sides.
struct Contact {
  Piece piece;
  expr::Expr level;
  Points points;
  std::array<int, 2> sides;
  std::array<std::vector<int>, 2> signs;
};

/// Sets the levels and sides at which some formulas jump inside the domain, and gives the pieces
/// between them. Neighbours on which the formulas are the same count as one side.
std::vector<Contact> find_sides(const Problem& problem, std::span<const expr::Expr> formulas,
                                Interfaces& interfaces);

}  // namespace reprise::problem
