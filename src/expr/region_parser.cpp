#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "expr/grammar.h"
#include "expr/vocabulary.h"
#include "reprise/base/spelling.h"
#include "reprise/expr/region_bounds.h"
#include "reprise/expr/subformulas.h"

namespace reprise::expr {
namespace {

/// Where a formula's roots, logarithms and the like have values. With that spelt out, `not` takes
/// in the rest, and the edge between the two is a level like any other.
Region where_defined(const Expr& formula) {
  Box everywhere;
  everywhere.fill({-1e100, 1e100});
  Region defined;
  for (const Expr& part : subformulas({&formula, 1})) {
    if (part.op() == Op::where) return {};  // an `if` keeps its branches to where they hold
    const Op op = part.op();
    const bool is_root =
        op == Op::power && !(part.right().is_constant() && std::fmod(part.right().value(), 1) == 0);
    Expr level;
    if (is_root || op == Op::sqrt || op == Op::log) level = -part.left();
    if (op == Op::asin || op == Op::acos || op == Op::atanh) level = pow(part.left(), 2) - 1;
    if (op == Op::acosh) level = 1 - part.left();
    if (!level.is_constant() && !(RegionBounds().range(level, everywhere).high <= 0))
      defined = std::move(defined) & Region::not_above_zero(level);
  }
  return defined;
}

/// Recursive descent on:
///   test        = conjunction {or conjunction}
///   conjunction = negation {and negation}
///   negation    = not negation | (test) | region | polygon(sum, sum, points) | sum {(< | >) sum}
class RegionParser {
 public:
  explicit RegionParser(Cursor& cursor) : cursor_(cursor), scope_(cursor.scope()) {}

  Region test() {
    Region result = conjunction();
    while (cursor_.accept("or")) result = std::move(result) | conjunction();
    return result;
  }

  void places(Placement& placement) {
    do {
      const Token& start = cursor_.peek();
      if (opens_group()) {
        cursor_.descend();
        cursor_.take();
        places(placement);
        cursor_.close(start);
        cursor_.ascend();
      } else if (accept_word("boundary")) {
        placement.boundary = true;
      } else if (accept_word("rest")) {
        placement.rest = true;
      } else {
        Region region = names_region() ? negation() : equation();
        placement.edges.push_back({std::move(region), start.offset});
      }
    } while (cursor_.accept("or"));
    if (cursor_.peek().is("and")) {
      cursor_.fail(cursor_.peek(), "places are not joined by 'and'",
                   "For both, write x = 0 or x = 1. For a part of one, write x = 0 where y > 0.");
    }
  }

 private:
  bool is_word(std::string_view word) const {
    return cursor_.peek().is(word) && !is_declared(word, scope_);
  }

  bool accept_word(std::string_view word) { return is_word(word) && cursor_.accept(word); }

  bool names_region() const {
    return scope_.regions.contains(cursor_.peek().text) || is_word("polygon");
  }

  /// Whether a bracket opens here that no operator follows, and that so holds no mere formula.
  bool opens_group() const {
    if (!cursor_.peek().is('(')) return false;
    std::size_t ahead = 1;
    for (int depth = 1; depth > 0 && cursor_.peek(ahead).kind != Token::Kind::end; ++ahead)
      depth += cursor_.peek(ahead).is('(') ? 1 : cursor_.peek(ahead).is(')') ? -1 : 0;
    const Token& after = cursor_.peek(ahead);
    return after.kind != Token::Kind::symbol || after.is(')') || after.is(',');
  }

  Expr side() {
    const Token& start = cursor_.peek();
    Expr value = read_formula(cursor_);
    if (value.has_fields() || value.has_normal()) {
      cursor_.fail(start,
                   fmt::format("a test or a place cannot depend on {}",
                               value.has_fields() ? "an unknown" : "the normal"),
                   "Write it in the variables and parameters. To switch on the solution, use min, "
                   "max or a steep tanh.");
    }
    return value;
  }

  Region conjunction() {
    Region result = negation();
    while (cursor_.accept("and")) result = std::move(result) & negation();
    return result;
  }

  Region negation() {
    cursor_.descend();
    const Token& start = cursor_.peek();
    Region result;
    if (accept_word("not")) {
      result = ~negation();
    } else if (opens_group()) {
      cursor_.take();
      result = test();
      cursor_.close(start);
    } else if (accept_word("polygon")) {
      result = corners(start);
    } else if (names_region()) {
      result = region_value(cursor_.take().text, cursor_.context());
      count(inequalities(result).size(), start);
    } else {
      result = chain();
    }
    cursor_.ascend();
    return result;
  }

  void count(std::size_t more, const Token& at) {
    if ((inequalities_ += more) <= max_inequalities) return;
    cursor_.fail(at,
                 fmt::format("the test is past the limit of {} inequalities and sides of polygons",
                             grouped(max_inequalities)),
                 "Use fewer. A curve is better stated by its formula than by many vertices.");
  }

  Region chain() {
    Expr left = side();
    const Token& first = cursor_.peek();
    if (first.is('=')) {
      cursor_.fail(first, "a test holds inequalities, and no equation",
                   "Use <= or >=. A condition can hold `on` an equation, or on a region's edge.");
    }
    if (!first.is('<') && !first.is('>')) {
      if (first.kind == Token::Kind::number || first.is('(')) cursor_.unexpected();
      cursor_.refuse_decimal_comma(first);
      cursor_.fail(first, "the test lacks its < or >", "Write it as in x^2 + y^2 <= 1.");
    }
    Region result;
    while (cursor_.peek().is('<') || cursor_.peek().is('>')) {
      const Token& sign = cursor_.take();
      count(1, sign);
      const Expr right = side(), level = left - right;
      result = std::move(result) & where_defined(level) &
               Region::not_above_zero(sign.is('<') ? level : -level);
      left = right;
    }
    return result;
  }

  /// A region on whose edge the equation holds.
  Region equation() {
    const Token &word = cursor_.peek(), &after = cursor_.peek(1);
    if (word.kind == Token::Kind::name && !is_declared(word.text, scope_) &&
        after.kind != Token::Kind::symbol) {
      std::vector<std::string> known{"boundary", "rest"};
      for (const auto& region : scope_.regions) known.push_back(region.first);
      cursor_.fail(word, fmt::format("unknown place '{}'", word.text),
                   suggestion(word.text, known, "named places") +
                       " An equation such as x = 1 is a place too, and `regions` names more.");
    }
    const Expr left = side();
    const Token& sign = cursor_.peek();
    if (!cursor_.accept('=')) {
      cursor_.fail(sign, "this is not a place",
                   "Name a region, an equation such as x = 1, `boundary` or `rest`. A test goes "
                   "after `where`, as in u = 0 on boundary where x > 0.");
    }
    count(1, sign);
    return Region::not_above_zero(left - side());
  }

  void expect(char symbol) {
    if (cursor_.accept(symbol)) return;
    cursor_.fail(cursor_.peek(), fmt::format("a '{}' is expected here", symbol),
                 "Write polygon(x, y, (0, 0), (1, 0), (0, 1)).");
  }

  double coordinate() {
    const Token& start = cursor_.peek();
    const Expr value = side();
    if (!value.is_constant()) {
      cursor_.fail(
          start, "this coordinate of a vertex is not a number",
          "It may use constant parameters. To move a polygon, write polygon(x - t, y, ...).");
    }
    return value.value();
  }

  Region corners(const Token& name) {
    expect('(');
    if (opens_group()) {
      cursor_.fail(cursor_.peek(), "a polygon names its two variables first",
                   "Write polygon(x, y, (0, 0), (1, 0), (0, 1)).");
    }
    const Expr x = side();
    expect(',');
    const Expr y = side();
    std::vector<Vertex> vertices;
    while (cursor_.accept(',')) {
      count(1, cursor_.peek());
      expect('(');
      const double first = coordinate();
      expect(',');
      vertices.push_back({first, coordinate()});
      expect(')');
    }
    expect(')');
    if (vertices.size() < 3)
      cursor_.fail(name, "the polygon has fewer than 3 vertices", "Give each as in (0, 1).");
    if (const std::optional<Vertex> point = self_crossing(vertices)) {
      cursor_.fail(name,
                   fmt::format("the polygon crosses or touches itself at ({:g}, {:g})",
                               (*point)[0] + 0.0, (*point)[1] + 0.0),
                   "List its vertices in order around it. For a hole, write `not polygon(...)`.");
    }
    return polygon(x, y, std::move(vertices));
  }

  Cursor& cursor_;
  const Scope& scope_;
  std::size_t inequalities_ = 0;
};

}  // namespace

Region read_test(Cursor& cursor) { return RegionParser(cursor).test(); }

Placement read_placement(Cursor& cursor) {
  Placement placement;
  if (cursor.accept("on")) RegionParser(cursor).places(placement);
  if (cursor.accept("where")) placement.where = read_test(cursor);
  return placement;
}

}  // namespace reprise::expr
