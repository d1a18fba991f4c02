#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "expr/grammar.h"
#include "expr/vocabulary.h"
#include "expr/written_derivatives.h"
#include "reprise/base/spelling.h"
#include "reprise/expr/calculus.h"

namespace reprise::expr {
namespace {

/// Recursive descent on:
///   sum     = product {(+ | -) product}
///   product = signed {(* | /) signed}
///   signed  = (+ | -) signed | primary [^ signed]
///   primary = number | function(sums) | if(test, sum, sum)
///           | (name | diff(...) | (sum)) {'} [(point)]
class FormulaParser {
 public:
  explicit FormulaParser(Cursor& cursor) : cursor_(cursor), scope_(cursor.scope()) {}

  Expr sum() {
    Expr result = product();
    while (cursor_.peek().is('+') || cursor_.peek().is('-')) {
      const Token& sign = cursor_.take();
      result = cursor_.checked(
          Expr::apply(sign.is('+') ? Op::add : Op::subtract, result, product()), sign);
    }
    return result;
  }

 private:
  struct Argument {
    Expr value;
    const Token* start;
  };

  Expr product() {
    Expr result = signed_power();
    while (cursor_.peek().is('*') || cursor_.peek().is('/')) {
      const Token& sign = cursor_.take();
      const Expr right = signed_power();
      if (sign.is('/') && right.is(0) && !cursor_.is_in_unused_branch) {
        cursor_.fail(sign, "division by zero", "Check the numbers and parameters of the divisor.");
      }
      result = cursor_.checked(sign.is('*') ? result * right : result / right, sign);
    }
    return result;
  }

  Expr signed_power() {
    cursor_.descend();
    const bool negative = cursor_.accept('-');
    Expr result = negative || cursor_.accept('+') ? signed_power() : primary();
    if (const Token& sign = cursor_.peek(); cursor_.accept('^'))
      result = cursor_.checked(pow(result, signed_power()), sign);
    cursor_.ascend();
    return negative ? -result : result;
  }

  Expr primary() {
    const Token& token = cursor_.peek();
    if (token.kind == Token::Kind::end || (token.kind == Token::Kind::symbol && !token.is('('))) {
      cursor_.fail(token,
                   token.kind == Token::Kind::end ? "the formula ends too soon"
                                                  : fmt::format("unexpected '{}'", token.text),
                   "A number, a name or '(' is expected here.");
    }
    cursor_.take();
    if (token.kind == Token::Kind::number) return token.number;
    if (token.kind == Token::Kind::name) return named(token);
    const Expr inner = sum();
    cursor_.close(token);
    return primed(inner);
  }

  Expr named(const Token& name) {
    if (const auto axis = find_variable(name.text, scope_)) return Expr::variable(*axis);
    const auto builtin = builtins().find(name.text);
    const bool calls_builtin = builtin != builtins().end() && cursor_.peek().is('(');
    const auto parameter = scope_.parameters.find(name.text);
    // Release 0.1.0 had no atan2, so a parameter of that name keeps its meaning before a bracket.
    if (parameter != scope_.parameters.end() && (!calls_builtin || name.text.ends_with("tan2"))) {
      parameter->second.used = true;
      const Expr value = parameter_value(name.text, cursor_.context());
      // A bracket after a constant is more likely a product that lacks its *.
      return value.is_constant() ? primed(value) : at_point(primed(value), name);
    }
    if (const auto field = find_field(name.text, scope_)) {
      check_order(cursor_, total(field->orders), name);
      return at_point(primed(Expr::field(*field)), name);
    }
    if (scope_.regions.contains(name.text) && !calls_builtin) {
      cursor_.fail(name, fmt::format("{} is a region, and has no value", name.text),
                   fmt::format("Write if({}, 1, 0).", name.text));
    }
    if (const auto constant = find_constant(name.text)) return *constant;
    if (calls_builtin) return primed(call(name, builtin->second));
    if (name.text == "diff" && cursor_.peek().is('(')) return at_point(diff(name), name);
    if (name.text == "if" && cursor_.peek().is('(')) return at_point(primed(choice(name)), name);
    if (name.text == "normal" && cursor_.peek().is('(')) return normal(name);
    if (const auto along = find_normal(name.text, scope_)) return at_point(*along, name);
    if (builtin != builtins().end()) {
      const bool has_operand =
          cursor_.peek().kind == Token::Kind::name || cursor_.peek().kind == Token::Kind::number;
      cursor_.fail(
          name, fmt::format("the function {} needs brackets", name.text),
          fmt::format("Write {}({}){}.", name.text, has_operand ? cursor_.peek().text : "x",
                      cursor_.peek().is('^') ? "^2 for its square" : ""));
    }
    cursor_.fail(
        name,
        fmt::format("unknown {} '{}'", cursor_.peek().is('(') ? "function" : "name", name.text),
        remedy_for_name(name.text, cursor_.peek().is('('), scope_));
  }

  std::vector<Argument> arguments() {
    const Token& open = cursor_.take();
    std::vector<Argument> list;
    do {
      const Token* start = &cursor_.peek();
      list.push_back({sum(), start});
    } while (cursor_.accept(','));
    cursor_.close(open);
    return list;
  }

  void expect_count(const std::vector<Argument>& list, std::size_t count, const Token& name,
                    const std::string& remedy) const {
    if (list.size() == count) return;
    if (list.size() > count) {
      // In u(0,0,5) it is the later comma that is more likely at fault.
      for (std::size_t i = list.size(); i-- > 0;)
        cursor_.refuse_decimal_comma(*(list[i].start - 1));
    }
    cursor_.fail(name,
                 fmt::format("{} takes {}, not {}", name.text, counted(double(count), "argument"),
                             list.size()),
                 remedy);
  }

  Expr call(const Token& name, const Builtin& builtin) {
    const std::vector<Argument> list = arguments();
    expect_count(list, builtin.arguments, name,
                 fmt::format("Write {}({}).", name.text, builtin.arguments == 1 ? "a" : "a, b"));
    return cursor_.checked(builtin.apply(list.front().value, list.back().value), name);
  }

  Expr choice(const Token& name) {
    const Token& open = cursor_.take();
    const Region region = read_test(cursor_);
    const auto branch = [&](bool is_unused) {
      if (!cursor_.accept(','))
        cursor_.fail(cursor_.peek(), "a ',' is expected here", "Write if(x > 0, a, b).");
      const bool was_unused =
          std::exchange(cursor_.is_in_unused_branch, cursor_.is_in_unused_branch || is_unused);
      Expr value = sum();
      cursor_.is_in_unused_branch = was_unused;
      return value;
    };
    const Expr inside = branch(region.is_nowhere());
    const Expr outside = branch(region.is_everywhere());
    cursor_.close(open);
    return cursor_.checked(choose(region, inside, outside), name);
  }

  Expr normal(const Token& name) {
    const std::vector<Argument> list = arguments();
    if (list.size() == 1 && list[0].value.op() == Op::variable)
      return Expr::normal(list[0].value.axis());
    cursor_.fail(name, "normal takes one variable",
                 "Write normal(x) for the normal's component along x.");
  }

  /// Reads any arguments, as in u(0, t): each is a number, or the variable of its place.
  Expr at_point(const Expr& formula, const Token& name) {
    if (!cursor_.peek().is('(')) return formula;
    const std::vector<Argument> list = arguments();
    if (!formula.has_fields() && names_variables_of(list, formula)) return formula;
    const std::string remedy = fmt::format(
        "The arguments are ({}), in the order of `domain`; each is a number or that variable. "
        "For a product, write {}*(...).",
        fmt::join(scope_.variables, ", "), name.text);
    expect_count(list, scope_.variables.size(), name, remedy);
    Site site;
    for (int axis = 0; axis < std::ssize(list); ++axis) {
      const Expr& value = list[axis].value;
      if (value.is_constant()) {
        site[axis] = value.value() + 0.0;
      } else if (value != Expr::variable(axis)) {
        cursor_.fail(
            *list[axis].start,
            fmt::format("this argument is neither a number nor {}", scope_.variables[axis]),
            remedy);
      }
    }
    return cursor_.checked(hold(formula, site), name);
  }

  /// Whether the arguments just list the formula's variables, as in f(x) where f is sin(x).
  static bool names_variables_of(const std::vector<Argument>& list, const Expr& formula) {
    std::vector<Expr> expected;
    for (int axis = 0; axis < max_variables; ++axis) {
      if (formula.depends_on(axis)) expected.push_back(Expr::variable(axis));
    }
    return std::ranges::equal(list, expected, {}, &Argument::value);
  }

  Expr primed(const Expr& written) {
    Expr formula = written;
    for (int order = 1; cursor_.peek().is('\''); ++order) {
      const Token& prime = cursor_.take();
      if (scope_.variables.size() != 1) {
        cursor_.fail(prime, "a prime needs a problem of one variable",
                     "Name the variable, as in u_x.");
      }
      check_order(cursor_, order, prime);
      formula = differentiate(cursor_, formula, written, 0, prime);
    }
    return formula;
  }

  /// diff(u, x), diff(u, x, 2) or diff(u, x, 2, y).
  Expr diff(const Token& name) {
    const std::vector<Argument> list = arguments();
    const std::string remedy = "Write diff(u, x), diff(u, x, 2) or diff(u, x, y).";
    if (list.size() < 2) cursor_.fail(name, "diff needs a variable", remedy);
    Expr result = list[0].value;
    double order = 0;
    for (std::size_t i = 1; i < list.size(); ++i) {
      const Argument& by = list[i];
      if (by.value.op() != Op::variable) cursor_.fail(*by.start, "this is not a variable", remedy);
      const double times =
          i + 1 < list.size() && list[i + 1].value.is_constant() ? list[++i].value.value() : 1;
      if (times < 0 || times != std::floor(times)) {
        cursor_.fail(*list[i].start, "the order of a derivative must be a whole number", remedy);
      }
      check_order(cursor_, order += times, name);
      for (int done = 0; done < times; ++done)
        result = differentiate(cursor_, result, list[0].value, by.value.axis(), name);
    }
    return result;
  }

  Cursor& cursor_;
  Scope& scope_;
};

}  // namespace

Expr read_formula(Cursor& cursor) { return FormulaParser(cursor).sum(); }

}  // namespace reprise::expr
