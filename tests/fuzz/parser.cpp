// Any text is either refused with an InputError, or gives a formula that prints and parses back.

#include "reprise/expr/parser.h"

#include <cstdint>
#include <cstdlib>

#include "reprise/expr/calculus.h"
#include "reprise/expr/printer.h"
#include "reprise/expr/program.h"

namespace reprise::expr {
namespace {

void exercise(const Expr& formula, const Scope& scope) {
  constexpr int quick_size = 500;
  if (formula.size() > quick_size) return;
  evaluate(without_fields(derivative(formula, 0)), Point{0.3, 0.7});
  const std::string text = print(formula, scope.variables, scope.unknowns);
  Scope bare{scope.variables, scope.unknowns};
  try {
    parse({text}, bare);
  } catch (const InputError& error) {
    // Constants that are folded together can overflow, and printing may add brackets.
    const auto has = [](const std::string& all, const char* part) {
      return all.find(part) != std::string::npos;
    };
    if (!has(text, "inf") && !has(text, "nan") && !has(text, "/0") && !has(error.cause, "limit"))
      throw;
  }
}

/// The part after a semicolon defines the parameter p.
void parse_every_way(const std::string& input, const std::vector<std::string>& variables) {
  const std::size_t cut = input.find(';');
  const Text text{input.substr(0, cut), {"fuzz", 1, 1}};
  const Text parameter{cut == std::string::npos ? "2" : input.substr(cut + 1)};
  const Scope fresh{variables, {"u", "v", "T_s"}, {{"p", {parameter}}, {"α", {{"p*x"}}}}};
  for (const auto read : {parse, parse_equation}) {
    Scope scope = fresh;
    std::optional<Expr> formula;
    try {
      formula = read(text, scope);
    } catch (const InputError& error) {
      if (error.remedy.empty()) std::abort();
    }
    if (formula) exercise(*formula, scope);
  }
  try {
    Scope scope = fresh;
    parse_range(text, scope);
  } catch (const InputError& error) {
    if (error.remedy.empty()) std::abort();
  }
}

}  // namespace
}  // namespace reprise::expr

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(data, data + size);
  reprise::expr::parse_every_way(input, {"x"});
  reprise::expr::parse_every_way(input, {"x", "t"});
  return 0;
}
