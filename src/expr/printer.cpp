#include "reprise/expr/printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "expr/vocabulary.h"

namespace reprise::expr {
namespace {

/// How tightly a formula's text holds together.
enum class Binding { sum, product, sign, power, atom };

bool is_negative(const Expr& e) { return e.is_constant() && e.value() < 0; }

Binding binding(const Expr& e) {
  switch (e.op()) {
    case Op::add:
    case Op::subtract: return Binding::sum;
    case Op::multiply:
    case Op::divide: return Binding::product;
    case Op::negate: return std::clamp(binding(e.left()), Binding::product, Binding::sign);
    case Op::power: return Binding::power;
    default: return is_negative(e) ? Binding::sign : Binding::atom;
  }
}

/// How tightly the right operand of + or * must bind: a + (b + c) needs no brackets, unless that
/// would put two signs together.
Binding after_sign(const Expr& e, Binding loose, Binding tight) {
  const Expr* first = &e;
  while (operand_count(first->op()) == 2) first = &first->left();
  return first->op() == Op::negate || is_negative(*first) ? tight : loose;
}

struct Printer {
  Scope scope;
  int digits;
  std::string text{};

  bool is_declared(const std::string& name) const {
    return find_variable(name, scope) || find_field(name, scope);
  }

  void number(double value) {
    if (value < 0) text += '-';
    const double size = std::abs(value);
    if (size == std::numbers::pi && !is_declared("pi")) {
      text += "pi";
    } else {
      text += digits > 0 ? fmt::format("{:.{}g}", size, digits) : fmt::format("{}", size);
    }
  }

  void field(const Field& field) {
    const std::string& unknown = scope.unknowns[field.unknown];
    std::string suffix, arguments;
    for (std::size_t axis = 0; axis < scope.variables.size(); ++axis) {
      for (int times = 0; times < field.orders[axis]; ++times) {
        suffix += scope.variables[axis];
        arguments += ", " + scope.variables[axis];
      }
    }
    const std::string brief = suffix.empty() ? unknown : unknown + "_" + suffix;
    const bool reads_back = !find_variable(brief, scope) &&
                            find_field(brief, scope) == Field{field.unknown, field.orders};
    text += reads_back || suffix.empty() ? brief : "diff(" + unknown + arguments + ")";
    if (field.site == Site{}) return;
    for (std::size_t axis = 0; axis < scope.variables.size(); ++axis) {
      text += axis == 0 ? "(" : ", ";
      if (const std::optional<double> held = field.site[axis]) {
        number(*held);
      } else {
        text += scope.variables[axis];
      }
    }
    text += ')';
  }

  void operand(const Expr& e, Binding least) {
    const bool bracketed = binding(e) < least;
    if (bracketed) text += '(';
    write(e);
    if (bracketed) text += ')';
  }

  void infix(const Expr& left, Binding left_least, std::string_view sign, const Expr& right,
             Binding right_least) {
    operand(left, left_least);
    text += sign;
    operand(right, right_least);
  }

  /// Writes a + -2*x as a - 2*x.
  void sum(const Expr& e) {
    const Expr& b = e.right();
    const bool flip = is_negative(b) || (b.op() == Op::multiply && is_negative(b.left()));
    const Expr term = !flip ? b : b.is_constant() ? -b : -b.left() * b.right();
    const bool plus = (e.op() == Op::add) != flip;
    infix(e.left(), Binding::sum, plus ? " + " : " - ", term,
          plus ? after_sign(term, Binding::sum, Binding::product) : Binding::product);
  }

  void write(const Expr& e) {
    switch (e.op()) {
      case Op::constant: return number(e.value());
      case Op::variable: text += scope.variables[e.axis()]; return;
      case Op::field: return field(e.field());
      case Op::add:
      case Op::subtract: return sum(e);
      case Op::multiply:
        return infix(e.left(), Binding::product, "*", e.right(),
                     after_sign(e.right(), Binding::product, Binding::power));
      case Op::divide: return infix(e.left(), Binding::product, "/", e.right(), Binding::power);
      case Op::power: return infix(e.left(), Binding::atom, "^", e.right(), Binding::atom);
      case Op::negate: text += '-'; return operand(e.left(), Binding::product);
      default:
        text += function(e.op()).name;
        text += '(';
        write(e.left());
        text += ')';
    }
  }
};

}  // namespace

std::string print(const Expr& formula, std::span<const std::string> variables,
                  std::span<const std::string> unknowns, int digits) {
  Printer printer{{{variables.begin(), variables.end()}, {unknowns.begin(), unknowns.end()}},
                  digits};
  printer.write(formula);
  return std::move(printer.text);
}

}  // namespace reprise::expr
