#include "study/statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

#include "reprise/base/spelling.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/parser.h"
#include "reprise/expr/printer.h"
#include "study/fitted_constants.h"

namespace reprise::study {
namespace {

using expr::Expr;
using expr::Field;
using problem::Statement;

std::string shown(const Field& field, const expr::Scope& scope) {
  return expr::print(Expr::field(field), scope.variables, scope.unknowns);
}

Statement equality(const Expr& formula, const Value& given, const char* kind,
                   const expr::Scope& scope) {
  Statement statement{formula, given.text, given.place};
  if (!statement.formula.has_fields()) {
    throw InputError(
        given.place, fmt::format(R"(the {} "{}" says nothing of an unknown)", kind, given.text),
        fmt::format("Use {} in it, in terms that neither cancel nor have a factor of 0.",
                    fmt::join(scope.unknowns, " or ")));
  }
  return statement;
}

class ConditionParser {
 public:
  ConditionParser(expr::Scope& scope, const problem::Domain& box) : scope_(scope), box_(box) {}

  problem::StatedCondition parse(const Value& given) const {
    auto [formula, placement] = expr::parse_condition(text_of(given), scope_);
    for (const auto& edge : placement.edges) refuse_fitted(edge.region, given.place);
    if (placement.where) refuse_fitted(*placement.where, given.place);
    Statement condition = equality(formula, given, "condition", scope_);
    if (!placement.names_places()) return {at_site(std::move(condition), given), placement};
    for (const Field& field : expr::fields(formula)) {
      if (field.site == expr::Site{}) continue;
      throw InputError(given.place,
                       fmt::format("the condition has a place after `on`, and another in {}",
                                   shown(field, scope_)),
                       "Keep one of them. To narrow a face, write `where` and a test.");
    }
    return {std::move(condition), std::move(placement)};
  }

 private:
  /// Moves a point that misses an end only by rounding onto it, and refuses one outside.
  Field within_domain(Field field, const Place& place) const {
    for (int axis = 0; axis < box_.dimension(); ++axis) {
      std::optional<double>& held = field.site[axis];
      if (!held) continue;
      if (const std::optional<double> inside = box_.snapped(axis, *held)) {
        held = inside;
      } else {
        const auto& [name, low, high] = box_[axis];
        throw InputError(
            place,
            fmt::format("{} is outside the domain, where {} <= {} <= {}", shown(field, scope_), low,
                        name, high),
            fmt::format("Move the condition or widen the domain. The arguments are ({}).",
                        fmt::join(scope_.variables, ", ")));
      }
    }
    return field;
  }

  /// The variables that all of a condition's fields hold at one value.
  expr::Site common_site(const Statement& condition) const {
    const std::vector<Field> fields = expr::fields(condition.formula);
    expr::Site common = fields.at(0).site;
    for (const Field& field : fields) {
      if (field.site == expr::Site{}) {
        Field example = field;
        example.site[0] = box_[0].low;
        throw InputError(
            condition.place,
            fmt::format("the condition does not say where {} is taken", shown(field, scope_)),
            fmt::format(
                "Give a number for some variable, as in {}, or add a place, as in `on boundary`.",
                shown(example, scope_)));
      }
      for (int axis = 0; axis < box_.dimension(); ++axis) {
        if (field.site[axis].has_value() != fields[0].site[axis].has_value()) {
          throw InputError(condition.place,
                           fmt::format("{} and {} fix different variables",
                                       shown(fields[0], scope_), shown(field, scope_)),
                           "Within one condition, fix the same variables in every term.");
        }
        if (field.site[axis] != common[axis]) common[axis].reset();
      }
    }
    return common;
  }

  /// The formula with the normal of the face that its fields name.
  Expr with_normal_of_face(const Statement& condition, const expr::Site& site) const {
    std::vector<Expr> normal(box_.dimension());
    for (int axis = 0; axis < box_.dimension(); ++axis) {
      const problem::Axis& range = box_[axis];
      normal[axis] = site[axis] == range.high ? 1 : site[axis] == range.low ? -1 : 0;
      if (!normal[axis].is(0) && problem::BoundaryPart{site}.codimension() == 1) continue;
      if (!site[axis]) continue;
      throw InputError(condition.place, "the condition uses the normal, but names no one face",
                       "Name its place after `on`, as in u_n = 0 on x = 1.");
    }
    if (site != expr::Site{}) return expr::with_normal(condition.formula, normal);
    throw InputError(condition.place, "the condition uses the normal, but joins two faces",
                     "Write the derivative along the axis, as in u_x(0, y) = u_x(1, y).");
  }

  /// A condition such as u(0, t) = 1, with the values that its fields name put in.
  Statement at_site(Statement condition, const Value& given) const {
    condition.formula = expr::replace_fields(condition.formula, [&](const Field& field) {
      return Expr::field(within_domain(field, given.place));
    });
    if (condition.formula.has_fields()) {
      const expr::Site common = common_site(condition);
      if (condition.formula.has_normal())
        condition.formula = with_normal_of_face(condition, common);
      condition.formula = expr::hold(condition.formula, common);
    }
    if (!condition.formula.has_fields()) {
      throw InputError(given.place,
                       fmt::format(R"(the unknowns drop out of "{}" where it holds)", given.text),
                       "Divide it by the factor that is 0 there, or remove it.");
    }
    const expr::Site site = expr::fields(condition.formula)[0].site;
    for (int axis = 0; axis < box_.dimension(); ++axis) {
      if (!site[axis] || !condition.formula.depends_on(axis)) continue;
      throw InputError(
          given.place,
          fmt::format("the condition joins two values of {0}, so {0} alone is ambiguous",
                      scope_.variables[axis]),
          "Write the number that is meant.");
    }
    return condition;
  }

  expr::Scope& scope_;
  const problem::Domain& box_;
};

}  // namespace

std::vector<Statement> parse_equations(std::span<const Value> given, expr::Scope& scope) {
  std::vector<Statement> equations;
  for (const Value& each : given) {
    equations.push_back(
        equality(expr::parse_equation(text_of(each), scope), each, "equation", scope));
    for (const Field& field : expr::fields(equations.back().formula)) {
      if (field.site == expr::Site{}) continue;
      throw InputError(each.place,
                       fmt::format("an equation holds throughout the domain, but this one has {}",
                                   shown(field, scope)),
                       "Move it to `conditions`. For a product, write * before the bracket.");
    }
  }
  return equations;
}

problem::Balances parse_balances(std::span<const Value> equations, expr::Scope scope) {
  scope.fluxes.emplace();
  problem::Balances balances;
  for (const Value& equation : equations)
    balances.equations.push_back(expr::parse_equation(text_of(equation), scope));
  balances.fluxes = scope.fluxes.value();
  return balances;
}

std::vector<problem::StatedCondition> parse_conditions(std::span<const Value> given,
                                                       expr::Scope& scope,
                                                       const problem::Domain& box) {
  const ConditionParser parser(scope, box);
  std::vector<problem::StatedCondition> conditions;
  conditions.reserve(given.size());
  for (const Value& each : given) conditions.push_back(parser.parse(each));
  return conditions;
}

std::vector<Statement> parse_solutions(std::span<const Value> given, const char* key,
                                       expr::Scope& scope) {
  if (!given.empty() && given.size() != scope.unknowns.size()) {
    throw InputError(
        given[0].place,
        fmt::format("`{}` has {} for {}", key, counted(double(given.size()), "formula"),
                    counted(double(scope.unknowns.size()), "unknown")),
        fmt::format("Give one for each of {}, in that order.", fmt::join(scope.unknowns, ", ")));
  }
  std::vector<Statement> list;
  for (const Value& each : given) {
    const expr::Text text = text_of(each);
    list.push_back({expr::parse(text, scope), text.text, text.place});
    if (!list.back().formula.has_fields()) continue;
    throw InputError(each.place, fmt::format("`{}` uses an unknown", key),
                     "Write it in the variables and parameters alone.");
  }
  return list;
}

}  // namespace reprise::study
