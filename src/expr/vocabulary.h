#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "reprise/expr/parser.h"

namespace reprise::expr {

/// A function that users may call. One of a single argument ignores the second.
struct Builtin {
  std::size_t arguments;
  std::function<Expr(const Expr&, const Expr&)> apply;
};

const std::map<std::string, Builtin, std::less<>>& builtins();

/// pi or e.
std::optional<double> find_constant(std::string_view name);

std::optional<int> find_variable(std::string_view name, const Scope& scope);

/// An unknown, or a derivative of one such as u_xy.
std::optional<Field> find_field(std::string_view name, const Scope& scope);

/// What the user may have meant by a name that is not in scope; `called` if a bracket follows.
std::string remedy_for_name(std::string_view name, bool called, const Scope& scope);

}  // namespace reprise::expr
