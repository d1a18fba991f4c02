#include "solve/windows/evolution.h"

#include <algorithm>
#include <map>
#include <set>

#include "reprise/expr/calculus.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/time_axis.h"

namespace reprise::solve {
namespace {

/// In more, the grid of space would be too large.
constexpr int most_marched_variables = 4;

/// The axis whose two ends a condition joins, as u_x(0, t) = u_x(1, t) does.
std::optional<int> joined_axis(const problem::Domain& domain, const problem::Condition& condition) {
  const std::vector<problem::FieldTerm> terms = problem::terms_of(condition.formula);
  if (terms.size() != 2 || condition.part.codimension() != 1 ||
      !terms[0].coefficient.is_constant() ||
      !terms[1].coefficient.is(-terms[0].coefficient.value()) ||
      !expr::without_fields(condition.formula).is(0)) {
    return std::nullopt;
  }
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    expr::Field opposite = terms[0].field;
    if (opposite.site[axis] != domain[axis].low) continue;
    opposite.site[axis] = domain[axis].high;
    if (opposite == terms[1].field) return axis;
  }
  return std::nullopt;
}

bool joins_all_ends(const problem::Domain& domain, const Evolution& evolution) {
  std::set<int> joined;
  for (const problem::Condition& condition : evolution.boundary) {
    const std::optional<int> axis = joined_axis(domain, condition);
    if (!axis) return false;
    joined.insert(*axis);
  }
  return joined.size() == evolution.space.size();
}

std::optional<problem::Form> boundary_form_of(const train::Model& model,
                                              const Evolution& evolution) {
  // The trial solution of a flux reads the network at the wall, which makes the windows unstable.
  const auto gives_flux = [](const problem::Condition& each) { return has_derivative(each); };
  if (std::ranges::any_of(evolution.boundary, gives_flux)) return std::nullopt;
  problem::Problem walled = model.problem;
  walled.conditions = evolution.boundary;
  walled.guess.clear();
  problem::Form form;
  try {
    form = train::make_model(walled, {}, problem::Method::trial, model.scales).form;
  } catch (const InputError&) {
    return std::nullopt;
  }
  for (const expr::Expr& unknown : form) {
    for (const auto& [field, factor] : problem::terms_of(unknown)) {
      if (field.site != expr::Site{} || factor.depends_on(evolution.axis)) return std::nullopt;
    }
  }
  return form;
}

}  // namespace

std::optional<Evolution> evolution_of(const train::Model& model) {
  const problem::Problem& problem = model.problem;
  const std::optional<problem::TimeAxis> time = problem::time_axis(problem);
  if (!time || problem.dimension() == 1 || problem.dimension() > most_marched_variables ||
      !is_box(problem))
    return std::nullopt;
  const int axis = time->axis;
  const problem::Axis& range = problem.domain[axis];
  if (time->start != range.low && time->start != range.high) return std::nullopt;
  Evolution evolution{axis, time->start, time->start == range.low ? range.high : range.low, {}, {},
                      {},   false};
  for (int other = 0; other < problem.dimension(); ++other) {
    if (other != axis) evolution.space.push_back(other);
  }

  std::map<expr::Field, expr::Expr> given;
  std::vector<int> orders(problem.unknowns.size());
  const auto note_orders = [&](const problem::Statement& statement) {
    for (const expr::Field& field : expr::fields(statement.formula))
      orders[field.unknown] = std::max(orders[field.unknown], field.orders[axis]);
  };
  std::ranges::for_each(problem.equations, note_orders);
  for (const problem::Condition& condition : problem.conditions) {
    if (!condition.part.fixes(axis)) {
      note_orders(evolution.boundary.emplace_back(condition));
      continue;
    }
    const std::vector<problem::FieldTerm> terms = problem::terms_of(condition.formula);
    if (terms.size() != 1 || !expr::is_linear(condition.formula)) return std::nullopt;
    const expr::Expr data = -expr::without_fields(condition.formula) / terms[0].coefficient;
    if (!given.emplace(terms[0].field, data).second) return std::nullopt;
  }
  for (int unknown = 0; unknown < std::ssize(orders); ++unknown) {
    std::vector<expr::Expr>& state = evolution.initial.emplace_back();
    expr::Field field{unknown};
    for (field.site[axis] = time->start; field.orders[axis] < orders[unknown];
         ++field.orders[axis]) {
      const auto found = given.extract(field);
      if (!found) return std::nullopt;
      state.push_back(found.mapped());
    }
  }
  if (!given.empty()) return std::nullopt;
  evolution.is_periodic = joins_all_ends(problem.domain, evolution);
  if (evolution.space.size() > 1 && !evolution.is_periodic)
    evolution.boundary_form = boundary_form_of(model, evolution);
  return evolution;
}

}  // namespace reprise::solve
