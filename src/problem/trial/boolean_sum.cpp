#include "problem/trial/boolean_sum.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "problem/complaints.h"
#include "problem/stand_ins.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Field;

/// A miss under this part of a condition's terms is rounding.
constexpr double tolerance = 1e-9;

/// F's factor along one axis.
Expr vanishing_factor(const Problem& problem, std::span<const LinearCondition> conditions,
                      int unknown, int axis, bool unit_peak) {
  std::map<double, std::set<int>> orders_on_face;
  for (const LinearCondition& condition : conditions) {
    const Field& field = condition.terms.front().field;
    if (condition.terms.size() == 1 && condition.held == 1U << axis && field.unknown == unknown &&
        expr::total(field.orders) == field.orders[axis]) {
      orders_on_face[field.site[axis].value_or(0)].insert(field.orders[axis]);
    }
  }
  Expr factor = 1.0;
  for (const auto& [face, orders] : orders_on_face) {
    int power = 0;
    while (orders.contains(power)) ++power;
    factor = factor * pow(Expr::variable(axis) - face, power);
  }
  if (!unit_peak || factor.is_constant()) return factor;
  std::vector<expr::Point> line;
  for (const double x : coordinates(problem.domain[axis], 121, GridKind::uniform)) {
    line.emplace_back()[axis] = x;
  }
  return 1 / finite_peak(expr::evaluate(factor, line)) * factor;
}

bool varies(const LinearCondition& condition) {
  return std::ranges::any_of(condition.terms, varies_along_face);
}

/// A condition holds along its whole face, so its derivatives hold where it meets another. With
/// u_x + h(y) u = 0 on one face and u_y = 0 on the next, that leaves h'(y) u = 0 at the corner.
std::vector<LinearCondition> implied_by(const LinearCondition& condition,
                                        const LinearCondition& other) {
  std::vector<LinearCondition> implied;
  for (const auto& [field, coefficient] : other.terms) {
    Statement statement = *condition.statement;
    statement.formula = expr::hold(expr::derivative(statement.formula, field.orders), field.site);
    if (statement.formula.has_fields())
      implied.emplace_back(statement).statement = condition.statement;
  }
  return implied;
}

/// Faces come before edges and points. Among faces, those whose conditions vary along them come
/// last: their corrections keep the other conditions, but not the other way round. They may need
/// what they imply at their corners to be met first.
std::vector<Interpolation> interpolations(const Problem& problem,
                                          std::span<const LinearCondition> conditions,
                                          bool with_corners) {
  std::map<unsigned, std::vector<LinearCondition>> by_held;
  for (const LinearCondition& condition : conditions) by_held[condition.held].push_back(condition);
  std::set<std::tuple<int, bool, unsigned>> order;
  for (const auto& [held, group] : by_held) {
    order.emplace(std::popcount(held), std::ranges::any_of(group, varies), held);
  }
  std::vector<Interpolation> steps;
  const auto add = [&](std::vector<LinearCondition> group) {
    Interpolation step(problem, std::move(group), steps);
    steps.push_back(std::move(step));
  };
  for (auto next = order.begin(); next != order.end(); ++next) {
    const auto [count, varying, held] = *next;
    for (auto earlier = order.begin(); with_corners && varying && count == 1 && earlier != next;
         ++earlier) {
      std::vector<LinearCondition> corners;
      for (const LinearCondition& condition : by_held[held]) {
        for (const LinearCondition& other : by_held[std::get<unsigned>(*earlier)]) {
          if (varies(condition) || varies(other))
            std::ranges::move(implied_by(condition, other), std::back_inserter(corners));
        }
      }
      if (!corners.empty()) add(std::move(corners));
    }
    add(by_held[held]);
  }
  return steps;
}

/// The first condition that the form misses by more than rounding, with its data or with zero.
const LinearCondition* first_missed(const Problem& problem, const Scales& scales,
                                    std::span<const LinearCondition> conditions, const Form& form,
                                    bool with_data) {
  const Points points = problem.domain.scattered(with_data ? 32 : 8);
  const auto values = [&](const Expr& formula) {
    if (formula.is_constant()) return std::vector{formula.value()};
    return expr::evaluate(with_unrelated_fields(formula), points.list());
  };
  // By how much an unknown may be off.
  const auto slack_of = [&](int k) {
    if (!with_data) return tolerance * std::max(finite_peak(values(form[k])), scales.unknown[k]);
    const double centre = scales.unknown_centre[k];
    const std::vector<double> about_centre = values(form[k] - centre);
    const double floor =
        1e-5 * scales.unknown[k];  // data that should be 0 may hold rounding errors
    return tolerance * std::max(finite_peak(about_centre), floor) +
           corner_tolerance * finite_range(about_centre) + offset_rounding * std::abs(centre);
  };
  const Form centres(scales.unknown_centre.begin(), scales.unknown_centre.end());
  for (const LinearCondition& condition : conditions) {
    const Expr miss = expr::substitute(condition.left, form) - (with_data ? condition.data : 0.0);
    if (miss.is(0)) continue;
    const Expr data = with_data ? condition.data - expr::substitute(condition.left, centres) : 0.0;
    double allowed = tolerance * finite_peak(values(data));
    for (const auto& [field, coefficient] : condition.terms) {
      double slack = slack_of(field.unknown);
      for (int axis = 0; axis < problem.dimension(); ++axis) {
        const double width = problem.domain[axis].width();
        // The arbitrary network's derivatives are of order 1 however wide the domain.
        slack /= std::pow(with_data ? width : std::min(width, 1.0), field.orders[axis]);
      }
      allowed += finite_peak(values(coefficient)) * slack;
    }
    const auto small = [&](double value) { return std::abs(value) <= allowed; };
    if (!std::ranges::all_of(values(miss), small)) return &condition;
  }
  return nullptr;
}

/// Whether a form without fields is 0, but for the rounding of numbers of the given sizes.
bool vanishes(const Problem& problem, const Form& form, std::span<const double> sizes) {
  return std::ranges::equal(form, sizes, [&](const Expr& formula, double size) {
    return formula.is(0) ||
           finite_peak(expr::evaluate(formula, problem.domain.scattered(8).list())) <=
               offset_rounding * std::abs(size);
  });
}

/// Whether the condition reads u = data, so that its data are values of the unknown.
bool gives_value(const LinearCondition& condition) {
  const auto& [field, coefficient] = condition.terms.front();
  return condition.terms.size() == 1 && expr::total(field.orders) == 0 && coefficient.is(1);
}

std::string corner_name(const Problem& problem, expr::Site a, const expr::Site& b) {
  for (int axis = 0; axis < problem.dimension(); ++axis) a[axis] = a[axis] ? a[axis] : b[axis];
  return describe(problem, a);
}

/// Where two conditions on one unknown meet, each must hold for the other's data. Says how the
/// pair that is furthest from this disagrees.
std::optional<std::string> disagreement(const Problem& problem, const LinearCondition& missed,
                                        std::span<const LinearCondition> conditions) {
  const Points points = problem.domain.scattered(8);
  const Field& own = missed.terms.front().field;
  const auto on_data = [&](const LinearCondition& condition, const LinearCondition& source) {
    Form form(problem.unknowns.size());
    form[own.unknown] = source.data;
    const Expr value = expr::substitute(condition.left, form);
    const Expr at_corner = expr::hold(value, source.terms.front().field.site);
    return expr::evaluate(at_corner, points.list());
  };
  const auto same_unknown = [&](const FieldTerm& term) {
    return term.field.unknown == own.unknown;
  };
  if (!std::ranges::all_of(missed.terms, same_unknown)) return std::nullopt;
  std::optional<std::string> worst;
  double largest = 0;
  for (const LinearCondition& other : conditions) {
    if (other.held == missed.held || !std::ranges::all_of(other.terms, same_unknown)) continue;
    const std::vector<double> first = on_data(other, missed);
    const std::vector<double> second = on_data(missed, other);
    for (std::size_t i = 0; i < first.size(); ++i) {
      const double gap = std::abs(first[i] - second[i]);
      if (!std::isfinite(gap)) {
        return fmt::format("`{}` and `{}` have no finite value in common at the corner {}",
                           missed.statement->text, other.statement->text,
                           corner_name(problem, own.site, other.terms.front().field.site));
      }
      if (gap <= std::max(largest, offset_rounding * std::abs(first[i]))) continue;
      largest = gap;
      const std::string corner = corner_name(problem, own.site, other.terms.front().field.site);
      worst = gives_value(missed) && gives_value(other)
                  ? fmt::format(
                        "the conditions disagree at the corner {}: `{}` gives {:.10g} "
                        "there, but `{}` gives {:.10g}",
                        corner, missed.statement->text, first[i] + 0.0, other.statement->text,
                        second[i] + 0.0)
                  : fmt::format("the conditions `{}` and `{}` disagree at the corner {}",
                                missed.statement->text, other.statement->text, corner);
    }
  }
  return worst;
}

void refuse_many_readings(const Problem& problem, const Form& form, std::size_t most) {
  const auto fits = [&](const Expr& u) { return u.size() <= most || fields(u).size() <= most; };
  if (std::ranges::all_of(form, fits)) return;
  throw no_trial_solution(problem, problem.place,
                          fmt::format("a trial solution would need over {} values and derivatives "
                                      "of the network on faces, edges and corners",
                                      most));
}

}  // namespace

Form first_guess(const Problem& problem, const Scales& scales) {
  Form guess(scales.unknown_centre.begin(), scales.unknown_centre.end());
  std::ranges::transform(problem.guess, guess.begin(), &Statement::formula);
  return guess;
}

BooleanSum::BooleanSum(const Problem& problem, const Scales& scales,
                       std::span<const LinearCondition> conditions, std::size_t most_readings)
    : problem_(problem),
      scales_(scales),
      conditions_(conditions),
      most_readings_(most_readings),
      steps_(interpolations(problem, conditions, false)),
      free_(problem.unknowns.size()) {
  for (int k = 0; k < std::ssize(free_); ++k) {
    Expr factor = scales.unknown[k];
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      const Expr part = vanishing_factor(problem, conditions, k, axis, scales.unit_factor);
      // Keeps the constants together in front.
      const bool scaled = part.op() == expr::Op::multiply && part.left().is_constant();
      factor = scaled ? part.left() * factor * part.right() : factor * part;
    }
    free_[k] = factor * Expr::field({.unknown = k});
  }
  if (std::ranges::any_of(conditions, varies) &&
      first_missed(problem, scales, conditions, with_zero_data(free_), false) != nullptr) {
    steps_ = interpolations(problem, conditions, true);
  }
  free_ = with_zero_data(free_);
}

Form BooleanSum::with_zero_data(Form form, unsigned axes) const {
  for (const Interpolation& step : steps_) {
    if ((step.held() & ~axes) != 0) continue;
    step.impose_zero(form);
    refuse_many_readings(problem_, form, most_readings_);
  }
  return form;
}

Form BooleanSum::with_data(Form form) const {
  // Where the conditions set the level themselves, a centre would only lengthen the formula.
  if (problem_.guess.empty() && vanishes(problem_, with_zero_data(form), scales_.unknown_centre))
    std::ranges::fill(form, 0.0);
  for (const Interpolation& step : steps_) step.impose(form);
  return form;
}

bool BooleanSum::meets(const LinearCondition& condition, const Form& form, bool with_data) const {
  return first_missed(problem_, scales_, {&condition, 1}, form, with_data) == nullptr;
}

void BooleanSum::verify(const Form& known, const Form& free) const {
  const LinearCondition* missed = first_missed(problem_, scales_, conditions_, free, false);
  if (!missed) {
    missed = first_missed(problem_, scales_, conditions_, known, true);
    if (!missed) return;
    if (const auto cause = disagreement(problem_, *missed, conditions_)) {
      throw InputError(
          missed->statement->place,
          fmt::format("in problem {}, {}, so no trial solution meets both", problem_.name, *cause),
          fmt::format("Make them agree, or else do without a trial solution. {}", use_penalty));
    }
  }
  throw not_met(problem_, *missed->statement);
}

InputError not_met(const Problem& problem, const Statement& condition) {
  return no_trial_solution(
      problem, condition.place,
      fmt::format("no trial solution meets `{}` together with the other conditions",
                  condition.text));
}

}  // namespace reprise::problem
