#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reprise/base/error.h"
#include "reprise/expr/parser.h"
#include "reprise/problem/domain.h"
#include "reprise/problem/interfaces.h"
#include "reprise/problem/measurements.h"
#include "reprise/problem/solution_table.h"

namespace reprise::problem {

/// A formula with its origin. Of an equation or a condition, the left side less the right.
struct Statement {
  expr::Expr formula;
  std::string text;
  Place place;
};

/// A statement that holds on a part of the boundary.
struct Condition : Statement {
  /// Holds where the statement's first field is taken. All of its fields fix the same variables,
  /// at least one, though not always at the same values: u(0, t) - u(1, t).
  explicit Condition(Statement statement);

  /// Holds on some pieces. Its fields fix no variable, and it may hold the normal, as u_n does.
  Condition(Statement statement, std::vector<Piece> pieces);

  BoundaryPart part;
};

/// The paper's methods 1 and 2.
enum class Method { penalty, trial };

enum class SampleKind { sobol, random, adaptive };

/// Scattered training points.
struct Sample {
  SampleKind kind = SampleKind::sobol;
  int interior = 0, boundary = 0, initial = 0;
  int every = 0;  // epochs between draws; 0 for a single draw

  /// Sobol points are the same for all seeds, as a grid is, so that runs can share a vector.
  bool follows_seed() const { return kind != SampleKind::sobol; }
};

/// A differential equation on a domain, with its parameters already put in.
struct Problem {
  std::string name;
  Place place;
  Domain domain;
  std::vector<std::string> unknowns;

  std::vector<Statement> equations;  // whose fields hold no variable
  std::vector<Condition> conditions;

  /// Conditions that hold nowhere, since earlier ones on their quantity take all their places.
  std::vector<Statement> overruled;

  /// Empty, or one formula without fields for each unknown.
  std::vector<Statement> exact;
  std::vector<Statement> guess;

  /// The solution from another program, in place of `exact`.
  std::shared_ptr<const SolutionTable> reference;

  /// Of an inverse problem: see inverse.h. The constants are in the order of their names.
  std::vector<FittedConstant> fitted;
  std::vector<Measurements> data;

  /// The formulas of which the equations and conditions take derivatives, step by step.
  std::vector<expr::Differentiated> differentiated;

  /// Both are empty unless an equation differentiates a step. `solve` finds other interfaces too.
  Balances balances;
  Interfaces interfaces;

  std::vector<int> points;  // one count an axis
  GridKind grid = GridKind::uniform;

  /// Takes the place of the grid, which then only tells the points' number and usual spacing.
  std::optional<Sample> sample;

  /// For the result file's tables. A parameter that depends on a variable is not constant.
  std::map<std::string, Statement> parameters;

  /// As written, for parsing further formulas.
  std::map<std::string, expr::Text> regions;

  int dimension() const { return domain.dimension(); }

  /// Of a network: one for each unknown on each side of the interfaces.
  int outputs() const {
    return static_cast<int>(unknowns.size() * std::max<std::size_t>(1, interfaces.sides.size()));
  }
};

/// Whether the domain is a box, and each condition holds on all of a face, an edge or a cut, and
/// names that in its fields. Any other problem is said to be on a shape.
bool is_box(const Problem& problem);

/// The equations, then the conditions.
std::vector<const Statement*> statements_of(const Problem& problem);

/// Where its fields are held. A periodic condition has two sites.
std::set<expr::Site> sites_of(const Statement& statement);

/// Whether a statement holds any derivative.
bool has_derivative(const Statement& statement);

/// Of all that can change a run's numbers: names, places and spelling do not count.
std::uint64_t fingerprint(const Problem& problem);

/// Whether every equation and condition is linear in the unknowns.
bool is_linear(const Problem& problem);

}  // namespace reprise::problem
