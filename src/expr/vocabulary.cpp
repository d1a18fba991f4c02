#include "expr/vocabulary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>

#include "reprise/base/spelling.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/extremum.h"

namespace reprise::expr {
namespace {

std::map<std::string, Builtin, std::less<>> make_builtins() {
  std::map<std::string, Builtin, std::less<>> table;
  const auto unary = [&](const std::string& name, auto formula) {
    table[name] = {1, [formula](const Expr& a, const Expr&) { return formula(a); }};
  };
  for (const Function& each : functions()) {
    unary(std::string(each.name), [op = each.op](const Expr& a) { return Expr::apply(op, a); });
  }
  for (const std::string name : {"sin", "cos", "tan", "sinh", "cosh", "tanh"}) {
    table["arc" + name] = table["a" + name];
  }
  table["ln"] = table["log"];
  for (const auto& each :
       {std::pair("sec", Op::cos), std::pair("csc", Op::sin), std::pair("sech", Op::cosh),
        std::pair("csch", Op::sinh), std::pair("cot", Op::tan), std::pair("coth", Op::tanh)}) {
    unary(each.first, [op = each.second](const Expr& a) { return 1 / Expr::apply(op, a); });
  }
  unary("log10", [](const Expr& a) { return Expr::apply(Op::log, a) / std::numbers::ln10; });
  unary("log2", [](const Expr& a) { return Expr::apply(Op::log, a) / std::numbers::ln2; });
  unary("erfc", [](const Expr& a) { return 1 - Expr::apply(Op::erf, a); });
  unary("heaviside", [](const Expr& a) { return (1 + Expr::apply(Op::sign, a)) / 2; });
  table["pow"] = {2, [](const Expr& a, const Expr& b) { return pow(a, b); }};
  table["atan2"] = table["arctan2"] = {
      2, [](const Expr& y, const Expr& x) { return Expr::apply(Op::atan2, y, x); }};
  table["min"] = {2, [](const Expr& a, const Expr& b) { return Extremum{a, b, false}.formula(); }};
  table["max"] = {2, [](const Expr& a, const Expr& b) { return Extremum{a, b, true}.formula(); }};
  return table;
}

/// The orders of a suffix such as "xy", "x_y" or "rtheta". Longer variable names are tried first.
std::optional<Orders> read_suffix(std::string_view suffix, const Scope& scope) {
  constexpr std::size_t longest = 256;
  if (suffix.empty() || suffix.size() > longest) return std::nullopt;
  std::vector<std::optional<Orders>> from(suffix.size() + 1);  // the reading from each byte on
  from.back() = Orders{};
  for (std::size_t at = suffix.size(); at-- > 0;) {
    std::size_t matched = 0;
    if (suffix[at] == '_' && at + 1 < suffix.size()) from[at] = from[at + 1];
    for (std::size_t axis = 0; axis < scope.variables.size(); ++axis) {
      const std::string& name = scope.variables[axis];
      if (name.size() <= matched || !suffix.substr(at).starts_with(name)) continue;
      if (std::optional<Orders> orders = from[at + name.size()]) {
        ++(*orders)[axis];
        from[at] = orders;
        matched = name.size();
      }
    }
  }
  return from.front();
}

bool has_value(std::string_view name, const Scope& scope) {
  return scope.parameters.contains(name) || find_variable(name, scope) || find_field(name, scope) ||
         name == "pi" || name == "π";
}

/// The remedy for two names run together, as in "kx", "sinx" or "xsin(x)".
std::optional<std::string> as_two_names(std::string_view name, bool called, const Scope& scope) {
  constexpr std::size_t longest = 64;
  for (std::size_t cut = 1; cut < std::min(name.size(), longest); ++cut) {
    const std::string_view first = name.substr(0, cut), second = name.substr(cut);
    if (builtins().contains(first) && has_value(second, scope)) {
      return fmt::format("Write {}({}).", first, second);
    }
    if (has_value(first, scope) &&
        (has_value(second, scope) || (called && builtins().contains(second)))) {
      return fmt::format("For a product, write {}*{}.", first, second);
    }
  }
  return std::nullopt;
}

std::optional<std::string_view> advice_on_scope(std::string_view name, bool called) {
  const auto is_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, name) > 0;
  };
  if (is_any({"inf", "Inf", "infty", "infinity", "Infinity", "oo"})) return infinite_range_advice;
  if (is_any({"integral", "integrate", "Integral", "Integrate", "int", "quad"}) && called)
    return integral_advice;
  if (called ? is_any({"conj", "conjugate", "real", "imag", "Re", "Im", "re", "im", "complex"})
             : is_any({"i", "j", "I", "im"})) {
    return complex_advice;
  }
  return std::nullopt;
}

}  // namespace

const std::map<std::string, Builtin, std::less<>>& builtins() {
  static const auto table = make_builtins();
  return table;
}

std::optional<double> find_constant(std::string_view name) {
  if (name == "pi" || name == "π") return std::numbers::pi;
  if (name == "e") return std::numbers::e;
  return std::nullopt;
}

std::optional<int> find_variable(std::string_view name, const Scope& scope) {
  const auto found = std::ranges::find(scope.variables, name);
  if (found == scope.variables.end()) return std::nullopt;
  return static_cast<int>(found - scope.variables.begin());
}

std::optional<Field> find_field(std::string_view name, const Scope& scope) {
  std::optional<Field> best;
  std::size_t matched = 0;
  for (int unknown = 0; unknown < std::ssize(scope.unknowns); ++unknown) {
    const std::string& stem = scope.unknowns[unknown];
    if (name == stem) return Field{unknown};
    if (stem.size() <= matched || !name.starts_with(stem) || name[stem.size()] != '_') continue;
    if (const std::optional<Orders> orders = read_suffix(name.substr(stem.size() + 1), scope)) {
      best = Field{unknown, *orders};
      matched = stem.size();
    }
  }
  return best;
}

bool is_declared(std::string_view name, const Scope& scope) {
  return scope.parameters.contains(name) || scope.regions.contains(name) ||
         find_variable(name, scope) || find_field(name, scope);
}

std::optional<Expr> find_normal(std::string_view name, const Scope& scope) {
  if (name.starts_with("n_")) {
    if (const auto axis = find_variable(name.substr(2), scope)) return Expr::normal(*axis);
  }
  const std::size_t stem = name.rfind('_');
  if (stem == std::string_view::npos) return std::nullopt;
  const std::string_view suffix = name.substr(stem + 1);
  const std::optional<Field> field = find_field(name.substr(0, stem), scope);
  if (!field || (suffix != "n" && suffix != "nn") || total(field->orders) + 2 > max_order)
    return std::nullopt;
  Expr result = Expr::field(*field);
  for (std::size_t order = 0; order < suffix.size(); ++order) {
    Expr along;
    for (int axis = 0; axis < std::ssize(scope.variables); ++axis) {
      if (scope.variables[axis] != time_name)
        along = along + Expr::normal(axis) * derivative(result, axis);
    }
    result = along;
  }
  return result;
}

std::string remedy_for_name(std::string_view name, bool called, const Scope& scope) {
  if (const auto advice = advice_on_scope(name, called))
    return fmt::format("{}{}", *advice, called ? "" : " A new constant goes under `parameters`.");
  std::vector<std::string> known = scope.unknowns;
  for (const auto& parameter : scope.parameters) known.push_back(parameter.first);
  if (called) {
    for (const auto& builtin : builtins()) known.push_back(builtin.first);
    known.insert(known.end(), {"diff", "if", "normal"});
  } else {
    known.insert(known.end(), scope.variables.begin(), scope.variables.end());
    for (const auto& region : scope.regions) known.push_back(region.first);
    known.emplace_back("pi");
  }
  for (const std::string& unknown : scope.unknowns) {
    if (scope.variables.empty()) break;
    const std::string example = unknown + "_" + scope.variables[0];
    if (name.starts_with(unknown + "_") &&
        (name.size() <= example.size() + 1 || !nearest(name, known))) {
      return fmt::format(
          "A derivative is along the variables ({}), as in {}, or along the normal, as in {}_n. Or "
          "declare '{}' under `parameters`.",
          fmt::join(scope.variables, ", "), example, unknown, name);
    }
    if (name == "d" + unknown || name == "d2" + unknown) {
      return fmt::format("Write a derivative as {0}, or diff({1}, {2}). The normal one is {1}_n.",
                         example, unknown, scope.variables[0]);
    }
    if (name.starts_with(unknown) && read_suffix(name.substr(unknown.size()), scope)) {
      const std::string_view rest = name.substr(unknown.size());
      return fmt::format("For a derivative, write {}_{}; for a product, use *.", unknown, rest);
    }
  }
  if (auto remedy = as_two_names(name, called, scope)) return *remedy;
  const std::string hint = suggestion(name, known, called ? "functions" : "names in use");
  return called ? hint : hint + " A new constant goes under `parameters`.";
}

}  // namespace reprise::expr
