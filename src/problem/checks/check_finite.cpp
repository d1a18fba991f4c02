#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "problem/complaints.h"
#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using expr::Expr;

/// A value above the first may be a pole. It is one if it falls by the second factor within the
/// third part of the ranges.
constexpr double huge_value = 1e8, pole_fall = 1e6, beside_pole = 1e-7;

/// Whether a huge value is a pole that only rounding has kept finite, as that of tan at pi/2.
bool is_pole(const Problem& problem, const Expr& coefficient, const expr::Point& point,
             double value) {
  const double nearby =
      expr::evaluate(coefficient, problem.domain.moved_inwards(point, beside_pole));
  return std::abs(value) > pole_fall * std::abs(nearby);
}

struct Fault {
  const Statement* statement;
  Expr coefficient;
  expr::Point point;
};

std::optional<Fault> first_fault(const Problem& problem, const Statement& statement,
                                 const std::function<Points()>& trained_points) {
  const std::vector<Expr> coefficients = coefficients_of(statement.formula);
  if (coefficients.empty()) return std::nullopt;
  const Points points = trained_points();
  for (const Expr& coefficient : coefficients) {
    const std::vector<double> values = expr::evaluate(coefficient, points.list(), points.normals());
    auto worst = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
    if (worst != values.end())
      return Fault{&statement, coefficient, points[worst - values.begin()]};
    worst = std::ranges::max_element(values, {}, [](double value) { return std::abs(value); });
    const expr::Point& point = points[worst - values.begin()];
    if (std::abs(*worst) > huge_value && !coefficient.has_normal() &&
        is_pole(problem, coefficient, point, *worst)) {
      return Fault{&statement, coefficient, point};
    }
  }
  return std::nullopt;
}

std::optional<Fault> first_fault(const Problem& problem, const Statement& statement) {
  return first_fault(problem, statement, [&] { return training_grid(problem).held({}); });
}

std::optional<Fault> first_fault(const Problem& problem) {
  for (const auto* list : {&problem.equations, &problem.guess}) {
    for (const Statement& statement : *list) {
      if (auto fault = first_fault(problem, statement)) return fault;
    }
  }
  std::vector<Points> on_shape;
  for (std::size_t i = 0; i < problem.conditions.size(); ++i) {
    const auto points = [&] {
      if (is_box(problem)) return training_grid(problem).held(problem.conditions[i].part.site);
      if (on_shape.empty()) on_shape = condition_points(problem, training_grid(problem));
      return on_shape[i];
    };
    if (auto fault = first_fault(problem, problem.conditions[i], points)) return fault;
  }
  return std::nullopt;
}

bool midpoints_help(Problem problem) {
  problem.grid = GridKind::midpoints;
  return !first_fault(problem);
}

std::string cause_of(const Problem& problem, const Fault& fault) {
  return fmt::format("in `{}`, {} is not finite at the {} {}", fault.statement->text,
                     shown(problem, fault.coefficient, "a coefficient"),
                     problem.sample ? "point" : "grid point", describe(problem, fault.point));
}

}  // namespace

bool is_finite_on_grid(const Problem& problem) {
  return std::ranges::none_of(problem.equations, [&](const Statement& equation) {
    return first_fault(problem, equation).has_value();
  });
}

std::optional<std::string> singular_edge(const Problem& problem) {
  const std::optional<Fault> fault = first_fault(problem);
  if (!fault || problem.domain.distance(fault->point) > 0 || !midpoints_help(problem)) {
    return std::nullopt;
  }
  return cause_of(problem, *fault);
}

void check_finite(const Problem& problem) {
  const std::optional<Fault> fault = first_fault(problem);
  if (!fault) return;
  throw refusal(problem, fault->statement->place, cause_of(problem, *fault),
                midpoints_help(problem)
                    ? R"(Set grid = "midpoints", which keeps the points off the boundary.)"
                    : "Correct the formula, or choose the domain and `points` so that no training "
                      "point lies there.");
}

}  // namespace reprise::problem
