#include "expr/cursor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "expr/vocabulary.h"
#include "reprise/base/spelling.h"

namespace reprise::expr {

const Token& Cursor::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

bool Cursor::accept(char symbol) {
  if (!peek().is(symbol)) return false;
  ++next_;
  return true;
}

bool Cursor::accept(std::string_view word) {
  if (!peek().is(word)) return false;
  ++next_;
  return true;
}

void Cursor::fail(const Token& at, const std::string& cause, const std::string& remedy) const {
  throw error_at(source_, at.offset, cause, remedy);
}

void Cursor::refuse_decimal_comma(const Token& token) const {
  if (!token.is(',') || token.after_space || &token == tokens_.data()) return;
  const Token &before = *(&token - 1), &after = *(&token + 1);
  if (before.kind == Token::Kind::number && after.kind == Token::Kind::number &&
      !after.after_space) {
    fail(token, "this looks like a decimal comma",
         fmt::format("Write {}.{}, with a point.", before.text, after.text));
  }
}

void Cursor::unexpected() const {
  const Token& token = peek();
  const std::string cause = fmt::format("unexpected '{}'", token.text);
  refuse_decimal_comma(token);
  if (token.is("on") || token.is("where") || token.is("at") || token.is("for")) {
    fail(token, cause,
         "Only a condition names a place, as in u = 0 on x = 1 or y = 1 where z > 0. Elsewhere, "
         "write if(x > 0, a, b).");
  }
  if (token.is("and") || token.is("or") || token.is("if") || token.is('<') || token.is('>')) {
    fail(token, cause, "Within a formula, a test goes into if, as in if(x > 0 and y > 0, a, b).");
  }
  if (token.kind != Token::Kind::symbol || token.is('(')) {
    const std::string& before = tokens_[next_ - 1].text;
    fail(token, fmt::format("an operator is missing between '{}' and '{}'", before, token.text),
         fmt::format("For a product, write {}*{}", before, token.text));
  }
  if (token.is(')')) fail(token, "this ')' closes nothing", "Remove it, or add its '('.");
  fail(token, cause,
       token.is(',') ? "Give each formula its own quotes, in a list: [\"...\", \"...\"]."
                     : "An operator is expected here: + - * / or ^.");
}

void Cursor::expect_end() const {
  if (peek().kind != Token::Kind::end) unexpected();
}

void Cursor::close(const Token& open) {
  if (accept(')')) return;
  if (peek().kind != Token::Kind::end && !peek().is('=')) unexpected();
  fail(open, "this '(' is never closed", "Add its ')'.");
}

Expr Cursor::checked(const Expr& result, const Token& at) const {
  if (result.is_constant() && !std::isfinite(result.value()) && !is_in_unused_branch) {
    fail(at, fmt::format("this '{}' gives no finite number", at.text),
         at.is("sqrt") ? "Check what it is given. " + std::string(complex_advice)
                       : "Check the numbers and parameters that it is given.");
  }
  if (result.depth() > max_depth || result.size() > max_size) {
    fail(at,
         fmt::format("the formula is past the limits of {} deep and {} in all",
                     counted(max_depth, "operation"), grouped(max_size)),
         "Shorten it, and the parameters that it uses.");
  }
  return result;
}

void Cursor::descend() {
  if (++context_.nesting <= max_nesting) return;
  fail(peek(), fmt::format("the formula nests deeper than the limit of {}", max_nesting),
       "Use fewer brackets, signs and parameters inside one another.");
}

}  // namespace reprise::expr
