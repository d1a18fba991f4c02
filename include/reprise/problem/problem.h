#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reprise/base/error.h"
#include "reprise/expr/expression.h"

namespace reprise::problem {

struct Axis {
  std::string name;
  double low = 0;
  double high = 1;
};

/// A formula with its origin. Of an equation or a condition, the left side less the right.
struct Statement {
  expr::Expr formula;
  std::string text;
  Place place;
};

enum class GridKind { uniform, chebyshev, midpoints };

/// The paper's methods 1 and 2.
enum class Method { penalty, trial };

/// A differential equation on a box, with its parameters already put in.
struct Problem {
  std::string name;
  Place place;
  std::vector<Axis> domain;
  std::vector<std::string> unknowns;

  /// The fields of an equation hold no variable. Those of a condition all hold the same
  /// variables, at least one, though not always at the same values: u(0, t) - u(1, t).
  std::vector<Statement> equations;
  std::vector<Statement> conditions;

  /// Empty, or one formula without fields for each unknown.
  std::vector<Statement> exact;
  std::vector<Statement> guess;

  std::vector<int> points;  // one count an axis
  GridKind grid = GridKind::uniform;

  /// For the result file's tables. A parameter that depends on a variable is not constant.
  std::map<std::string, Statement> parameters;

  int dimension() const { return static_cast<int>(domain.size()); }
};

/// Of all that can change a run's numbers: names, places and spelling do not count.
std::uint64_t fingerprint(const Problem& problem);

/// Whether every equation and condition is linear in the unknowns.
bool is_linear(const Problem& problem);

}  // namespace reprise::problem
