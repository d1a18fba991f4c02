#include "study/domain.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "reprise/expr/parser.h"
#include "reprise/problem/places.h"
#include "study/fitted_constants.h"

namespace reprise::study {
namespace {

/// The name that an entry of `domain` has between two ends, unless the entries before it or the
/// parameters have given that a meaning.
std::optional<std::string> new_variable(const ProblemTable& table, std::size_t entry) {
  std::optional<std::string> name = expr::range_variable(text_of(table.domain[entry]));
  if (!name || entry == 0) return name;
  for (std::size_t earlier = 0; earlier < std::min<std::size_t>(entry, expr::max_variables);
       ++earlier) {
    if (expr::range_variable(text_of(table.domain[earlier])) == name) return std::nullopt;
  }
  return table.parameters.contains(*name) ? std::nullopt : name;
}

InputError not_a_range(const expr::Text& text, bool is_interval) {
  const bool has_one_end = text.text.find_first_of("<>") == text.text.find_last_of("<>");
  return expr::error_at(
      text, 0, "this is not a range",
      fmt::format(
          R"(Write each variable's range in its own quotes, as "0 <= x <= 1", before any test. {})",
          has_one_end && !is_interval ? expr::infinite_range_advice : ""));
}

problem::Axis axis_of(const Value& range, const std::string& name, expr::Scope& scope) {
  const auto [low, high] = expr::parse_range(text_of(range), scope);
  if (!(low < high) || !std::isfinite(high - low)) {
    throw InputError(range.place,
                     fmt::format("the domain is {}: {} runs from {} to {}",
                                 low < high ? "too wide" : "empty", name, low, high),
                     "Put the lower end first, and a higher one last.");
  }
  return {name, low + 0.0, high + 0.0};
}

expr::Region test_of(const Value& entry, expr::Scope& scope) {
  try {
    expr::Region test = expr::parse_test(text_of(entry), scope);
    refuse_fitted(test, entry.place);
    return test;
  } catch (const InputError& error) {
    if (!error.cause.starts_with("unknown name")) throw;
    throw InputError(
        error.place, error.cause,
        fmt::format(R"({} A new variable needs a range first, as in "0 <= y <= 1". {})",
                    error.remedy, expr::infinite_range_advice));
  }
}

}  // namespace

std::size_t count_ranges(const ProblemTable& table) {
  std::size_t count = 0;
  while (count < table.domain.size() && new_variable(table, count)) ++count;
  for (std::size_t entry = count; entry < table.domain.size(); ++entry) {
    const expr::Text text = text_of(table.domain[entry]);
    const bool is_interval = text.text.find('[') < text.text.find('(');  // as in "x in [0, 1]"
    if (entry == 0 || is_interval) throw not_a_range(text, is_interval);
    if (const auto name = new_variable(table, entry)) {
      throw expr::error_at(text, 0, fmt::format("the range of {} comes after a test", *name),
                           "List the ranges of all the variables first.");
    }
  }
  return count;
}

problem::Domain parse_box(const ProblemTable& table, expr::Scope& scope) {
  std::vector<problem::Axis> axes(scope.variables.size());
  for (std::size_t i = 0; i < axes.size(); ++i)
    axes[i] = axis_of(table.domain[i], scope.variables[i], scope);
  return problem::Domain(std::move(axes));
}

std::vector<expr::Region> parse_domain_tests(const ProblemTable& table, expr::Scope& scope) {
  std::vector<expr::Region> tests;
  for (const Value& entry : std::span(table.domain).subspan(scope.variables.size()))
    tests.push_back(test_of(entry, scope));
  return tests;
}

void set_shape(const ProblemTable& table, std::span<const expr::Region> tests,
               problem::Problem& problem) {
  const auto shape_of = [&](std::size_t count) {
    return problem::Domain({problem.domain.begin(), problem.domain.end()},
                           std::accumulate(tests.begin(), tests.begin() + std::ptrdiff_t(count),
                                           expr::Region(), std::bit_and()),
                           space_axes(problem));
  };
  problem.domain = shape_of(tests.size());
  if (problem.domain.filled() > 0) return;
  std::size_t count = 1;
  while (count < tests.size() && shape_of(count).filled() > 0) ++count;
  const Value& entry = table.domain[problem.domain.size() + count - 1];
  throw InputError(
      entry.place,
      fmt::format("the domain is empty, or too thin to sample: no point within the ranges{} "
                  R"(passes "{}")",
                  count > 1 ? " and the earlier tests" : "", entry.text),
      "Check the direction of its inequalities, and widen the ranges to hold the shape. Every "
      "entry must hold at once: join alternatives with `or`. A curve is no domain. A strip "
      "must be a millionth of the ranges wide, and a curved shell in three variables about a "
      "ten-thousandth.");
}

}  // namespace reprise::study
