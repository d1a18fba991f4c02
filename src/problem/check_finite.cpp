#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_set>

#include "problem/complaints.h"
#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/notation.h"

namespace reprise::problem {
namespace {

using expr::Expr;

/// The largest parts of a formula that hold no unknown, with divisors turned over.
std::vector<Expr> coefficients_of(const Expr& formula) {
  std::vector<Expr> found, waiting{formula};
  std::unordered_set<std::uint64_t> seen;
  while (!waiting.empty()) {
    const Expr e = waiting.back();
    waiting.pop_back();
    if (!seen.insert(e.fingerprint()).second) continue;
    if (!e.has_fields()) {
      if (!e.is_constant() || !std::isfinite(e.value())) found.push_back(e);
    } else if (e.op() != expr::Op::field) {
      const bool divides = e.op() == expr::Op::divide && !e.right().has_fields();
      waiting.push_back(divides ? 1 / e.right() : e.right());
      waiting.push_back(e.left());
    }
  }
  return found;
}

/// Whether a huge value is a pole that only rounding has kept finite, as that of tan at pi/2.
bool is_pole(const Problem& problem, const Expr& coefficient, const expr::Point& point,
             double value) {
  const double nearby = expr::evaluate(coefficient, problem.domain.moved_inwards(point, 1e-7));
  return std::abs(value) > 1e6 * std::abs(nearby);
}

struct Fault {
  Expr coefficient;
  expr::Point point;
};

std::optional<Fault> first_fault(const Problem& problem, const Expr& formula,
                                 const Points& points) {
  for (const Expr& coefficient : coefficients_of(formula)) {
    const std::vector<double> values = expr::evaluate(coefficient, points.list());
    auto worst = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
    if (worst != values.end()) return Fault{coefficient, points[worst - values.begin()]};
    worst = std::ranges::max_element(values, {}, [](double value) { return std::abs(value); });
    const expr::Point& point = points[worst - values.begin()];
    if (std::abs(*worst) > 1e8 && is_pole(problem, coefficient, point, *worst)) {
      return Fault{coefficient, point};
    }
  }
  return std::nullopt;
}

void require_finite(const Problem& problem, const Statement& statement, const expr::Site& site,
                    const Points& grid) {
  const std::optional<Fault> fault = first_fault(problem, statement.formula, grid.held(site));
  if (!fault) return;
  Problem moved = problem;
  moved.grid = GridKind::midpoints;
  const bool midpoints_help =
      !first_fault(problem, statement.formula, training_grid(moved).held(site));
  constexpr std::uint32_t longest_shown = 40;
  throw refusal(
      problem, statement.place,
      fmt::format("in `{}`, {} is not finite at the grid point {}", statement.text,
                  fault->coefficient.size() > longest_shown ? "a coefficient"
                                                            : print(problem, fault->coefficient),
                  describe(problem, fault->point)),
      midpoints_help
          ? R"(Set grid = "midpoints", which keeps the points off the boundary.)"
          : "Correct the formula, or choose a domain and `points` that avoid that place.");
}

}  // namespace

bool is_finite_on_grid(const Problem& problem) {
  const Points grid = training_grid(problem);
  return std::ranges::none_of(problem.equations, [&](const Statement& equation) {
    return first_fault(problem, equation.formula, grid).has_value();
  });
}

void check_finite(const Problem& problem) {
  const Points grid = training_grid(problem);
  for (const Statement& equation : problem.equations) require_finite(problem, equation, {}, grid);
  for (const Statement& guess : problem.guess) require_finite(problem, guess, {}, grid);
  for (const Condition& condition : problem.conditions) {
    require_finite(problem, condition, condition.part.site, grid);
  }
}

}  // namespace reprise::problem
