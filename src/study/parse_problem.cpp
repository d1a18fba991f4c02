#include "study/parse_problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reprise/expr/parser.h"
#include "reprise/problem/places.h"
#include "reprise/study/limits.h"
#include "study/domain.h"
#include "study/fitted_constants.h"
#include "study/measurements.h"
#include "study/points.h"
#include "study/statements.h"

namespace reprise::study {
namespace {

void require_keys(const ProblemTable& table) {
  const auto require = [&](const std::vector<Value>& list, const char* key, const char* example) {
    if (!list.empty()) return;
    throw InputError(table.place, fmt::format("`{}` is missing", key),
                     fmt::format(R"(Add it, as in {} = ["{}"], or use `extends`.)", key, example));
  };
  require(table.unknowns, "unknowns", "u");
  require(table.domain, "domain", "0 <= x <= 1");
  require(table.equations, "equations", "u'' + u = 0");
  const std::size_t ranges = count_ranges(table);
  require_at_most(double(ranges), expr::max_variables, "variable", table.domain[ranges - 1].place,
                  "Use fewer, or make some of them parameters under `vary`.");
  require_at_most(double(table.unknowns.size()), limits::unknowns, "unknown",
                  table.unknowns.back().place, "Use fewer.");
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
  for (const Value& range : std::span(table.domain).first(count_ranges(table))) {
    scope.variables.push_back(
        declare(expr::range_variable(text_of(range)).value_or(""), range.place, "a variable"));
  }
  for (const Value& unknown : table.unknowns) {
    scope.unknowns.push_back(declare(unknown.text, unknown.place, "an unknown"));
  }
  for (const auto& [name, value] : table.parameters) {
    expr::Parameter& parameter = scope.parameters[declare(name, value.key_place, "a parameter")];
    parameter.definition = text_of(value);
    if (value.is(Value::Kind::number)) parameter.value = value.number;
  }
  for (const auto& [name, value] : table.regions)
    scope.regions[declare(name, value.key_place, "a region")] = {text_of(value)};
  for (const auto& [name, constant] : table.fit) {
    if (!table.parameters.contains(name)) declare(name, constant.place, "a fitted constant");
  }
  return scope;
}

/// Keeps the parameters and regions for later formulas. Parsing them finds mistakes in unused ones.
void keep_definitions(expr::Scope& scope, problem::Problem& problem) {
  for (const auto& [name, parameter] : scope.parameters) {
    problem.parameters[name] = {expr::parse_parameter(name, scope), parameter.definition.text,
                                parameter.definition.place};
  }
  for (const auto& [name, region] : scope.regions) {
    expr::parse_region(name, scope);
    problem.regions[name] = region.definition;
  }
}

}  // namespace

problem::Problem parse_problem(const ProblemTable& table, std::set<std::string>& used) {
  require_keys(table);
  expr::Scope scope = declare_names(table);
  problem::Problem problem;
  problem.name = table.name;
  problem.place = table.place;
  problem.unknowns = scope.unknowns;
  declare_fitted(table, scope, problem);
  problem.domain = parse_box(table, scope);

  const expr::Scope unparsed = scope;
  const std::vector<expr::Region> tests = parse_domain_tests(table, scope);
  problem.equations = parse_equations(table.equations, scope);
  if (std::ranges::any_of(scope.differentiated, &expr::Differentiated::has_step))
    problem.balances = parse_balances(table.equations, unparsed);
  const auto conditions = parse_conditions(table.conditions, scope, problem.domain);
  const auto has_place = [](const problem::StatedCondition& each) {
    return each.placement.names_places() || each.placement.where;
  };
  if (!tests.empty() || std::ranges::any_of(conditions, has_place))
    set_shape(table, tests, problem);
  place_conditions(problem, conditions);
  if (!problem.balances.fluxes.empty()) problem.interfaces = find_interfaces(problem);
  problem.differentiated = scope.differentiated;

  set_points(table, problem);
  add_data(table, scope, problem);
  check_fitted(problem);
  problem.exact = parse_solutions(table.exact, "exact", scope);
  problem.guess = parse_solutions(table.guess, "guess", scope);
  replace_fitted_in_solutions(problem);
  for (const auto& [name, parameter] : scope.parameters) {
    if (parameter.used) used.insert(name);
  }
  keep_definitions(scope, problem);
  return problem;
}

}  // namespace reprise::study
