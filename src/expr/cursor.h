#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "expr/tokens.h"

namespace reprise::expr {

/// What a text shares with those of the parameters and regions that it uses.
struct Context {
  Scope& scope;
  std::vector<std::string> open_names{};
  int nesting = 0;
};

/// A position in a text, with what the grammars of formulas and of tests have in common.
class Cursor {
 public:
  Cursor(const Text& source, Context& context)
      : source_(source), tokens_(tokenize(source)), context_(context) {}

  Context& context() const { return context_; }
  Scope& scope() const { return context_.scope; }
  const Place& place() const { return source_.place; }

  /// Past the last token, the end.
  const Token& peek(std::size_t ahead = 0) const;
  const Token& take() { return tokens_[next_++]; }
  bool accept(char symbol);
  bool accept(std::string_view word);

  [[noreturn]] void fail(const Token& at, const std::string& cause,
                         const std::string& remedy) const;

  /// Explains a token that cannot follow a whole operand.
  [[noreturn]] void unexpected() const;

  void expect_end() const;
  void close(const Token& open);

  /// Fails if the token is a comma with a digit hard against each side.
  void refuse_decimal_comma(const Token& token) const;

  /// Around each step of recursion, which is limited.
  void descend();
  void ascend() { --context_.nesting; }

  /// The result of an operation, unless it is past the limits or a number that is not finite.
  Expr checked(const Expr& result, const Token& at) const;

  /// Whether it is in a branch of an `if` that constants rule out, and that may have no value.
  bool is_in_unused_branch = false;

 private:
  const Text& source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  Context& context_;
};

}  // namespace reprise::expr
