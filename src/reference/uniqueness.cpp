#include "reprise/reference/uniqueness.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "reference/refinement.h"
#include "reference/system.h"
#include "reprise/base/random.h"
#include "reprise/expr/calculus.h"
#include "reprise/problem/features.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/samples.h"

namespace reprise::reference {
namespace {

using expr::Expr;
using problem::Problem;

// A cheap mesh screens, and a finer one decides; the counts are for one and for two variables.
// All are empirical, and keep the check to milliseconds.
constexpr std::array screening_nodes{14, 6}, deciding_nodes{24, 16};
constexpr double suspicious_growth = 300, singular_growth = 1e12, polynomial_tail = 1e-10;
constexpr double uniqueness_work = 1e9;

/// A Legendre series needs half a term for each radian of a wave, and a margin.
constexpr double lowest_modes = 8, nodes_per_radian = 0.7;
constexpr std::array most_added_nodes{250, 12};

/// A linear problem with its sources left out.
Problem homogeneous(Problem problem) {
  problem.guess.clear();
  const auto drop_source = [](problem::Statement& statement) {
    Expr sum;
    for (const auto& [field, coefficient] : problem::terms_of(statement.formula)) {
      sum = sum + coefficient * Expr::field(field);
    }
    if (sum.has_fields()) statement.formula = sum;
  };
  std::ranges::for_each(problem.equations, drop_source);
  std::ranges::for_each(problem.conditions, drop_source);
  return problem;
}

bool ignores_constant(const Problem& problem, int unknown) {
  const auto ignores = [&](const problem::Statement& statement) {
    Expr change;
    for (const expr::Field& field : expr::fields(statement.formula)) {
      if (field.unknown != unknown || expr::total(field.orders) > 0) continue;
      if (!expr::is_linear(statement.formula)) return false;
      change = change + expr::partial(statement.formula, field);
    }
    return change.is(0);
  };
  return std::ranges::all_of(problem.equations, ignores) &&
         std::ranges::all_of(problem.conditions, ignores);
}

/// How much larger the solution for a random right side is than the functions that give right
/// sides of that size, and how smooth it is. If far larger, it solves the homogeneous problem.
struct Amplification {
  double growth = 0, tail = 0;
};

Amplification amplification_of(const Problem& problem, const Structure& structure, int nodes) {
  Mesh mesh;
  for (const problem::Axis& axis : problem.domain) mesh.push_back({{axis.low, axis.high}, {nodes}});
  const Discretisation discretisation(structure, mesh);
  System system(problem, discretisation);
  WorkBudget budget(uniqueness_work, {});
  if (!system.factor(discretisation.zero(), budget)) return {HUGE_VAL, HUGE_VAL};
  Random random(0);
  Amplification amplification;
  std::vector<double> sizes(problem.unknowns.size(), 1);
  // The first round finds the unknowns' units, which may differ by any factor.
  for (int round = 0; round < 2; ++round) {
    State state = discretisation.zero();
    for (std::size_t k = 0; k < state.size(); ++k) {
      for (double& coefficient : state[k].data) coefficient = sizes[k] * random.uniform(-1, 1);
    }
    std::vector<double> right_side = system.residual(state, budget);
    for (double& entry : right_side) entry *= random.uniform(-1, 1);
    const std::vector<double> step = system.correction(right_side, budget);
    state = discretisation.zero();
    system.advance(state, step, 1);
    const Solution solution = discretisation.solution(state);
    std::vector<double> grown(sizes.size());
    std::ranges::transform(solution, grown.begin(), &Piecewise::rms);
    std::ranges::transform(grown, sizes, sizes.begin(), std::divides());
    amplification = {max_norm(sizes), relative_tail(solution, -1)};
    sizes = grown;
  }
  return amplification;
}

/// The nodes that the waves of one equation like u'' + k^2 u call for, beyond those of the lowest
/// modes. None with an odd derivative, which can bring steep exponentials.
int nodes_for_waves(const Problem& problem) {
  if (problem.equations.size() != 1) return 0;
  const Expr& equation = problem.equations[0].formula;
  const auto coefficient = [&](const expr::Field& field) {
    return typical_coefficient(equation, field, typical_point(problem));
  };
  double radians = 0;
  for (const expr::Field& field : expr::fields(equation)) {
    const int order = expr::total(field.orders);
    if (order % 2 != 0) return 0;
    const auto axis = std::ranges::max_element(field.orders) - field.orders.begin();
    const double power = (order % 4 == 2 ? 1 : -1) * coefficient({0}) / coefficient(field);
    if (order > 0 && power > 0)
      radians = std::max(radians, std::pow(power, 1.0 / order) * problem.domain[axis].width());
  }
  if (!(radians > lowest_modes)) return 0;
  return static_cast<int>(
      std::min<double>(nodes_per_radian * radians, most_added_nodes.at(problem.dimension() - 1)));
}

/// The function must be a polynomial of low degree, to ten digits. That rules out the layers and
/// steep exponentials which make a well-posed problem merely ill conditioned.
bool has_null_solution(const Problem& problem) {
  if (!is_box(problem) || problem.dimension() > 2 || !problem.balances.fluxes.empty()) return false;
  const Structure structure = analyse(problem);
  const bool is_ordinary = problem.dimension() == 1;
  if (structure.time >= 0) return false;
  if (structure.is_mixed && !is_ordinary) return false;  // its collocation has spurious modes
  for (std::size_t k = 0; k < structure.orders.size(); ++k) {
    if (std::ranges::max(structure.orders[k]) > 4 || expr::total(structure.missing[k]) > 0) {
      return false;
    }
  }
  const int added = nodes_for_waves(problem);
  if (added == 0 &&
      amplification_of(problem, structure, screening_nodes.at(problem.dimension() - 1)).growth <
          suspicious_growth)
    return false;
  const auto is_smooth = [](const std::vector<double>& breaks) { return breaks.size() == 2; };
  const auto is_null = [&](int nodes) {
    const Amplification amplification = amplification_of(problem, structure, nodes);
    return amplification.growth > singular_growth && amplification.tail < polynomial_tail;
  };
  const int nodes = deciding_nodes.at(problem.dimension() - 1) + added;
  return (is_null(nodes) || is_null(nodes + 1)) &&
         std::ranges::all_of(problem::find_features(problem).breaks, is_smooth);
}

}  // namespace

void check_uniqueness(const Problem& problem) {
  if (is_inverse(problem)) return;  // data, or an eigenvalue's condition, may pick the solution
  const Place& place = problem.conditions.empty() ? problem.place : problem.conditions[0].place;
  const std::string verdict = fmt::format("problem {} has no unique solution", problem.name);
  for (int k = 0; k < std::ssize(problem.unknowns); ++k) {
    if (!ignores_constant(problem, k)) continue;
    throw InputError(place,
                     fmt::format("{}: adding any constant to {} changes none of its equations or "
                                 "conditions, so there are many solutions or none",
                                 verdict, problem.unknowns[k]),
                     fmt::format("Give a condition on the value of {}.", problem.unknowns[k]));
  }
  try {
    if (!problem::is_linear(problem) || !has_null_solution(homogeneous(problem))) return;
  } catch (const Failure&) {
    return;
  }
  throw InputError(
      place,
      fmt::format("{}: without their sources, its equations and conditions are met by "
                  "a function other than 0, so there are many solutions or none",
                  verdict),
      "Change a condition, the domain or a coefficient, so that no such function fits.");
}

}  // namespace reprise::reference
