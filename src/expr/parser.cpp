// Whole texts: formulas, equations, conditions, tests, ranges, and the definitions of names.
#include "reprise/expr/parser.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "expr/grammar.h"

namespace reprise::expr {
namespace {

Expr whole_formula(Cursor& cursor) {
  Expr result = read_formula(cursor);
  if (cursor.peek().is('='))
    cursor.fail(cursor.peek(), "unexpected '='", "Give the formula alone, with no 'name ='.");
  cursor.expect_end();
  return result;
}

Region whole_test(Cursor& cursor) {
  Region result = read_test(cursor);
  cursor.expect_end();
  return result;
}

Expr read_equation(Cursor& cursor) {
  const Expr left = read_formula(cursor);
  if (cursor.peek().kind == Token::Kind::end) {
    cursor.fail(cursor.peek(), "the '=' is missing", "Write both sides, as in u'' + u = 0.");
  }
  const Token& sign = cursor.peek();
  if (!cursor.accept('=')) cursor.unexpected();
  const Expr right = read_formula(cursor);
  if (cursor.peek().is('='))
    cursor.fail(cursor.peek(), "a second '='", "Make each equality its own item of the list.");
  return cursor.checked(left - right, sign);
}

/// The formula, which must be one that has a value off the boundary too.
Expr without_normal(const Expr& formula, const Cursor& cursor, const Token& first) {
  if (!formula.has_normal()) return formula;
  cursor.fail(first, "this uses the normal, which exists only on the boundary",
              "Keep u_n and n_x to `conditions`. Elsewhere, write the direction out, as in "
              "(x*u_x + y*u_y)/sqrt(x^2 + y^2).");
}

double read_range_end(Cursor& cursor) {
  const Token& start = cursor.peek();
  const Expr value = read_formula(cursor);
  if (!value.is_constant()) {
    cursor.fail(
        start, "this end of the range is not a number",
        "A variable's first range may use constant parameters, but no variable. Narrow it by a "
        "further entry of `domain`, as in [\"0 <= x <= 1\", \"0 <= y <= 1\", \"y <= x\"].");
  }
  return value.value();
}

/// Parses a parameter or a region once.
template <typename Named, typename Read>
auto value_of(const std::string& name, Named& named, Context& context, Read read) {
  if (named.value) return *named.value;
  std::vector<std::string>& open = context.open_names;
  if (const auto first = std::ranges::find(open, name); first != open.end()) {
    const bool has_region = std::any_of(
        first, open.end(), [&](const auto& each) { return context.scope.regions.contains(each); });
    throw InputError(
        named.definition.place,
        fmt::format("the {} form a cycle: {} -> {}", has_region ? "definitions" : "parameters",
                    fmt::join(first, open.end(), " -> "), name),
        "Define one of them without the others.");
  }
  open.push_back(name);
  Cursor cursor(named.definition, context);
  named.value = read(cursor);
  open.pop_back();
  return *named.value;
}

}  // namespace

Expr parameter_value(const std::string& name, Context& context) {
  return value_of(name, context.scope.parameters.at(name), context, whole_formula);
}

Region region_value(const std::string& name, Context& context) {
  return value_of(name, context.scope.regions.at(name), context, whole_test);
}

Expr parse(const Text& formula, Scope& scope) {
  Context context{scope};
  Cursor cursor(formula, context);
  const Token& first = cursor.peek();
  return without_normal(whole_formula(cursor), cursor, first);
}

Expr parse_equation(const Text& equation, Scope& scope) {
  Context context{scope};
  Cursor cursor(equation, context);
  const Token& first = cursor.peek();
  const Expr formula = read_equation(cursor);
  cursor.expect_end();
  return without_normal(formula, cursor, first);
}

std::pair<Expr, Placement> parse_condition(const Text& condition, Scope& scope) {
  Context context{scope};
  Cursor cursor(condition, context);
  const Expr formula = read_equation(cursor);
  Placement placement = read_placement(cursor);
  cursor.expect_end();
  return {formula, std::move(placement)};
}

Region parse_test(const Text& test, Scope& scope) {
  Context context{scope};
  Cursor cursor(test, context);
  return whole_test(cursor);
}

Region parse_region(const std::string& name, Scope& scope) {
  Context context{scope};
  return region_value(name, context);
}

Expr parse_parameter(const std::string& name, Scope& scope) {
  Context context{scope};
  return parameter_value(name, context);
}

std::optional<std::string> range_variable(const Text& range) {
  if (range.text.find_first_of("[]") != std::string::npos) return std::nullopt;
  const std::vector<Token> tokens = tokenize(range);
  const auto is_sign = [](const Token& token) { return token.is('<') || token.is('>'); };
  const auto sign = std::ranges::find_if(tokens, is_sign);
  if (std::ranges::count_if(tokens, is_sign) != 2 || sign[1].kind != Token::Kind::name ||
      !sign[2].is(sign->text[0])) {
    return std::nullopt;
  }
  return sign[1].text;
}

std::pair<double, double> parse_range(const Text& range, Scope& scope) {
  if (!range_variable(range)) {
    throw error_at(range, 0, "this is not a range",
                   "Write each variable's range in its own quotes, as \"0 <= x <= 1\".");
  }
  Context context{scope};
  Cursor cursor(range, context);
  const double first = read_range_end(cursor);
  const bool is_rising = cursor.peek().is('<');
  if (!is_rising && !cursor.peek().is('>')) cursor.unexpected();
  for (int token = 0; token < 3; ++token) cursor.take();  // the variable and its two signs
  const double second = read_range_end(cursor);
  cursor.expect_end();
  return is_rising ? std::pair(first, second) : std::pair(second, first);
}

}  // namespace reprise::expr
