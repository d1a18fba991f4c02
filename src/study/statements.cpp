#include "study/statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "reprise/base/spelling.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/parser.h"
#include "reprise/expr/printer.h"
#include "reprise/study/limits.h"

namespace reprise::study {
namespace {

using expr::Expr;
using expr::Field;
using problem::Problem;
using problem::Statement;

expr::Text text_of(const Value& value) {
  return {value.is(Value::Kind::text) ? value.text : to_toml(value), value.place};
}

void require_keys(const ProblemTable& table) {
  const auto require = [&](const std::vector<Value>& list, const char* key, const char* example) {
    if (!list.empty()) return;
    throw InputError(table.place, fmt::format("`{}` is missing", key),
                     fmt::format(R"(Add it, as in {} = ["{}"], or use `extends`.)", key, example));
  };
  require(table.unknowns, "unknowns", "u");
  require(table.domain, "domain", "0 <= x <= 1");
  require(table.equations, "equations", "u'' + u = 0");
  const auto limit = [](const std::vector<Value>& list, std::size_t most, const char* noun) {
    if (list.size() <= most) return;
    throw InputError(
        list[most].place,
        fmt::format("{} are past the limit of {}", counted(double(list.size()), noun), most),
        "Use fewer.");
  };
  limit(table.domain, expr::max_variables, "variable");
  limit(table.unknowns, limits::unknowns, "unknown");
}

expr::Scope declare_names(const ProblemTable& table) {
  std::map<std::string, const char*> roles;
  const auto declare = [&](const std::string& name, const Place& place, const char* role) {
    if (!expr::is_name(name)) {
      throw InputError(
          place, fmt::format("'{}' cannot be the name of {}", name, role),
          R"(A name is a letter, then letters, digits or _. Write ["u", "v"], with no arguments.)");
    }
    if (const auto [earlier, fresh] = roles.emplace(name, role); !fresh) {
      throw InputError(place, fmt::format("'{}' names both {} and {}", name, earlier->second, role),
                       "Rename one of them.");
    }
    return name;
  };
  expr::Scope scope;
  for (const Value& range : table.domain) {
    scope.variables.push_back(
        declare(expr::range_variable(text_of(range)), range.place, "a variable"));
  }
  for (const Value& unknown : table.unknowns) {
    scope.unknowns.push_back(declare(unknown.text, unknown.place, "an unknown"));
  }
  for (const auto& [name, value] : table.parameters) {
    expr::Parameter& parameter = scope.parameters[declare(name, value.key_place, "a parameter")];
    parameter.definition = text_of(value);
    if (value.is(Value::Kind::number)) parameter.value = value.number;
  }
  return scope;
}

std::vector<int> points_by_axis(const ProblemTable& table) {
  std::vector<int> points = table.points;
  if (points.size() == 1) points.resize(table.domain.size(), points[0]);
  if (points.size() != table.domain.size()) {
    throw InputError(table.points_place,
                     fmt::format("`points` has {} counts for {}", points.size(),
                                 counted(double(table.domain.size()), "variable")),
                     "Give one count for all, or one for each.");
  }
  double total = 1;
  for (const int count : points) total *= count;
  if (total > limits::points) {
    throw InputError(
        table.points_place,
        fmt::format("a grid of {} is past the limit of {}", counted(total, "point"),
                    grouped(limits::points)),
        "Lower `points`, which counts the points along each axis, or give a number for "
        "the whole domain, as in sample = { interior = 1000 }.");
  }
  return points;
}

/// Builds a problem part by part.
struct Builder {
  expr::Scope scope;
  Problem problem{};

  std::string shown(const Field& field) const {
    return expr::print(Expr::field(field), scope.variables, scope.unknowns);
  }

  problem::Axis axis_of(const Value& range, const std::string& name) {
    const auto [low, high] = expr::parse_range(text_of(range), scope);
    if (!(low < high) || !std::isfinite(high - low)) {
      throw InputError(range.place,
                       fmt::format("the domain is {}: {} runs from {} to {}",
                                   low < high ? "too wide" : "empty", name, low, high),
                       "Put the lower end first, and a higher one last.");
    }
    return {name, low + 0.0, high + 0.0};
  }

  void set_domain(const std::vector<Value>& ranges) {
    std::vector<problem::Axis> axes(ranges.size());
    for (std::size_t i = 0; i < axes.size(); ++i) axes[i] = axis_of(ranges[i], scope.variables[i]);
    problem.domain = problem::Domain(std::move(axes));
  }

  Statement equality(const Value& given, const char* kind) {
    Statement statement{expr::parse_equation(text_of(given), scope), given.text, given.place};
    if (!statement.formula.has_fields()) {
      throw InputError(
          given.place, fmt::format(R"(the {} "{}" says nothing of an unknown)", kind, given.text),
          fmt::format("Use {} in it, in terms that neither cancel nor have a factor of 0.",
                      fmt::join(scope.unknowns, " or ")));
    }
    return statement;
  }

  void add_equation(const Value& given) {
    problem.equations.push_back(equality(given, "equation"));
    for (const Field& field : expr::fields(problem.equations.back().formula)) {
      if (field.site == expr::Site{}) continue;
      throw InputError(
          given.place,
          fmt::format("an equation holds throughout the domain, but this one has {}", shown(field)),
          "Move it to `conditions`. For a product, write * before the bracket.");
    }
  }

  /// Moves a point that misses an end only by rounding onto it, and refuses one outside.
  Field within_domain(Field field, const Place& place) const {
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      std::optional<double>& held = field.site[axis];
      if (!held) continue;
      if (const std::optional<double> inside = problem.domain.snapped(axis, *held)) {
        held = inside;
      } else {
        const auto& [name, low, high] = problem.domain[axis];
        throw InputError(
            place,
            fmt::format("{} is outside the domain, where {} <= {} <= {}", shown(field), low, name,
                        high),
            fmt::format("Move the condition or widen the domain. The arguments are ({}).",
                        fmt::join(scope.variables, ", ")));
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
        example.site[0] = problem.domain[0].low;
        throw InputError(condition.place,
                         fmt::format("the condition does not say where {} is taken", shown(field)),
                         fmt::format("Give a number for some variable, as in {}.", shown(example)));
      }
      for (int axis = 0; axis < problem.dimension(); ++axis) {
        if (field.site[axis].has_value() != fields[0].site[axis].has_value()) {
          throw InputError(
              condition.place,
              fmt::format("{} and {} fix different variables", shown(fields[0]), shown(field)),
              "Within one condition, fix the same variables in every term.");
        }
        if (field.site[axis] != common[axis]) common[axis].reset();
      }
    }
    return common;
  }

  void add_condition(const Value& given) {
    Statement condition = equality(given, "condition");
    condition.formula = expr::replace_fields(condition.formula, [&](const Field& field) {
      return Expr::field(within_domain(field, given.place));
    });
    if (condition.formula.has_fields()) {
      condition.formula = expr::hold(condition.formula, common_site(condition));
    }
    if (!condition.formula.has_fields()) {
      throw InputError(given.place,
                       fmt::format(R"(the unknowns drop out of "{}" where it holds)", given.text),
                       "Divide it by the factor that is 0 there, or remove it.");
    }
    const expr::Site site = expr::fields(condition.formula)[0].site;
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      if (!site[axis] || !condition.formula.depends_on(axis)) continue;
      throw InputError(
          given.place,
          fmt::format("the condition joins two values of {0}, so {0} alone is ambiguous",
                      scope.variables[axis]),
          "Write the number that is meant.");
    }
    problem.conditions.emplace_back(std::move(condition));
  }

  std::vector<Statement> solutions(const std::vector<Value>& given, const char* key) {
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
};

}  // namespace

Problem parse_problem(const ProblemTable& table, std::set<std::string>& used) {
  require_keys(table);
  Builder builder{declare_names(table)};
  Problem& problem = builder.problem;
  problem.name = table.name;
  problem.place = table.place;
  problem.unknowns = builder.scope.unknowns;
  if (!table.sample) problem.points = points_by_axis(table);
  problem.grid = table.grid.value_or(problem::GridKind::uniform);
  builder.set_domain(table.domain);
  for (const Value& equation : table.equations) builder.add_equation(equation);
  for (const Value& condition : table.conditions) builder.add_condition(condition);
  problem.differentiated = builder.scope.differentiated;
  if (table.sample) apply_sample(*table.sample, problem);
  problem.exact = builder.solutions(table.exact, "exact");
  problem.guess = builder.solutions(table.guess, "guess");
  for (const auto& [name, parameter] : builder.scope.parameters) {
    if (parameter.used) used.insert(name);
  }
  for (const auto& [name, parameter] : builder.scope.parameters) {
    problem.parameters[name] = {expr::parse_parameter(name, builder.scope),
                                parameter.definition.text, parameter.definition.place};
  }
  return std::move(problem);
}

}  // namespace reprise::study
