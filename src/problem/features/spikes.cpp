#include "reprise/problem/spikes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "problem/complaints.h"
#include "problem/field_values.h"
#include "problem/stand_ins.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/enclosure.h"
#include "reprise/expr/program.h"
#include "reprise/expr/subformulas.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using Inputs = std::vector<double>;

/// For each axis, in several variables.
constexpr int spike_lines = 5;

/// Of the stretch between two samples: enough to follow a few spikes down to rounding.
constexpr int deepest_halving = 44, most_stretch_cells = 600;

/// A dip at a kink, as of sqrt(abs(u)), is no spike: one is higher than this part of the range.
constexpr double least_spike = 0.2;

/// A spike of this part of the function's size may stop or turn the solution, as in u' = f(u) if f
/// nears 0. Its integral then says nothing of its effect.
constexpr double tall_spike = 0.01;

/// A tall spike is also so narrow that a stretch must be halved this often to show it.
constexpr int narrow_halvings = 3;

bool is_sum(const expr::Expr& e) { return e.op() == expr::Op::add || e.op() == expr::Op::subtract; }

/// Whether a part of an equation can be followed along a line. One that holds slopes must be a
/// function's call, since a sum of such terms may be the whole residual, which is only noise.
bool can_be_followed(const expr::Expr& e) {
  const auto fields = expr::fields(e);
  if (std::ranges::any_of(fields, [](const auto& field) { return field.site != expr::Site{}; }))
    return false;
  constexpr std::array plain{expr::Op::multiply, expr::Op::negate, expr::Op::abs, expr::Op::sign};
  return total_order(e) <= (is_sum(e) || std::ranges::count(plain, e.op()) > 0 ? 0 : 1);
}

/// The largest such parts that are not linear, and the terms of each sum in them, since a small
/// spike can hide beside a term of a wide range.
std::vector<expr::Expr> functions_of_unknowns(std::span<const expr::Expr> formulas) {
  std::vector<expr::Expr> found;
  const auto consider = [&](const expr::Expr& e) {
    if (!expr::is_linear(e) && can_be_followed(e) && std::ranges::count(found, e) == 0)
      found.push_back(e);
  };
  std::ranges::for_each(formulas, consider);
  for (const expr::Expr& e : expr::subformulas_around_fields(formulas)) {
    if (!e.has_fields() || operand_count(e.op()) == 0) continue;
    if (!is_sum(e) && total_order(e) == 0 && can_be_followed(e)) continue;
    const bool is_followed_sum = is_sum(e) && can_be_followed(e);
    for (const expr::Expr& operand : {e.left(), e.right()}) {
      if (!is_followed_sum || !is_sum(operand)) consider(operand);
    }
  }
  return found;
}

/// How far a function strays beyond an interval over a stretch.
struct Excess {
  double mean = 0, peak = 0;
};

Excess excess_of(expr::Enclosure& function, const Inputs& from, const Inputs& to,
                 expr::Interval ends) {
  int cells = 0;
  double peak = 0;
  const auto mean = [&](const auto& self, const Inputs& a, const Inputs& b, int depth) -> double {
    const expr::Enclosure::Bound bound = function.between(a, b);
    if (ends.contains(bound.range.low) && ends.contains(bound.range.high)) return 0;
    if (bound.rough > 0 && depth < deepest_halving && ++cells < most_stretch_cells) {
      Inputs middle(a.size());
      for (std::size_t i = 0; i < a.size(); ++i) middle[i] = std::midpoint(a[i], b[i]);
      return (self(self, a, middle, depth + 1) + self(self, middle, b, depth + 1)) / 2;
    }
    // A smooth extremum also strays, but the samples show that.
    if (depth == 0 || !std::isfinite(bound.centre)) return 0;
    const double excess = std::max({0.0, bound.centre - ends.high, ends.low - bound.centre});
    if (depth >= narrow_halvings) peak = std::max(peak, excess);
    return excess;
  };
  const double average = mean(mean, from, to, 0);
  return {average, peak};
}

/// Each value but the first and the last as the median of it and its neighbours. The samples only
/// stand for the solver's, so one that hits a spike by chance does not show that the solver did.
std::vector<double> without_lone_peaks(const std::vector<double>& values) {
  std::vector<double> kept = values;
  for (std::size_t i = 1; i + 1 < values.size(); ++i) {
    const auto [low, high] = std::minmax(values[i - 1], values[i + 1]);
    if (low <= high) kept[i] = std::clamp(values[i], low, high);
  }
  return kept;
}

/// What a line's samples miss, relative to the integral along it, and where they miss most.
std::pair<double, expr::Point> missed_along(
    expr::Enclosure& function, const Points& line, const std::vector<bool>& inside, int axis,
    const std::function<const Inputs&(const expr::Expr&)>& column_of) {
  std::vector<Inputs> inputs(line.size());
  std::vector<double> sampled(line.size());
  for (std::size_t i = 0; i < line.size(); ++i) {
    for (const expr::Expr& input : function.inputs()) inputs[i].push_back(column_of(input)[i]);
    sampled[i] = inside[i] ? function.between(inputs[i], inputs[i]).centre : NAN;
  }
  const std::vector<double> seen = without_lone_peaks(sampled);
  const double margin = least_spike * finite_range(seen), tall = tall_spike * finite_peak(seen);
  double integral = 0, missed = 0;
  std::pair<double, expr::Point> worst;
  for (std::size_t i = 1; i < line.size(); ++i) {
    if (!std::isfinite(seen[i - 1] + seen[i])) continue;
    const auto [low, high] = std::minmax(seen[i - 1], seen[i]);
    const double length = line[i][axis] - line[i - 1][axis];
    const Excess excess =
        excess_of(function, inputs[i - 1], inputs[i], {low - margin, high + margin});
    if (excess.peak > tall) return {1, line[i]};
    integral += length * (std::abs(seen[i]) + excess.mean);
    missed += length * excess.mean;
    worst = std::max(worst, {length * excess.mean, line[i]});
  }
  return {missed > 0 ? missed / integral : 0, worst.second};
}

}  // namespace

Spike find_missed_spike(const Problem& problem, const SolutionValues& solution,
                        const std::vector<std::vector<double>>& samples) {
  std::vector<expr::Expr> statements;
  for (const Statement* statement : statements_of(problem)) {
    // A condition's fields are looked at throughout the domain, which includes their face.
    const expr::Expr formula = with_some_normal(statement->formula);
    statements.push_back(expr::replace_fields(formula, [&](const expr::Field& field) {
      return expr::Expr::field(problem.dimension() > 1 ? expr::Field{field.unknown, field.orders}
                                                       : field);
    }));
  }
  const std::vector<expr::Expr> formulas = functions_of_unknowns(statements);
  Spike spike;
  if (formulas.empty()) return spike;
  std::vector<expr::Enclosure> functions(formulas.begin(), formulas.end());
  const Points through = problem.domain.scattered(problem.dimension() == 1 ? 1 : spike_lines);
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    for (const expr::Point& point : through.list()) {
      std::vector<expr::Point> list;
      for (const double x : samples[axis]) list.emplace_back(point)[axis] = x;
      const Points line(std::move(list));
      const std::vector<bool> inside = contains(problem.domain.test(), line.list());
      std::map<std::uint64_t, Inputs> columns;
      const auto column_of = [&](const expr::Expr& input) -> const Inputs& {
        Inputs& column = columns[input.fingerprint()];
        if (column.empty()) {
          column = input.has_fields() ? field_values(problem.domain, solution, input.field(), line)
                                      : expr::evaluate(input, line.list());
        }
        return column;
      };
      for (expr::Enclosure& function : functions) {
        const auto [missed, place] = missed_along(function, line, inside, axis, column_of);
        if (missed <= spike.missed) continue;
        spike = {missed, fmt::format("a function of the unknowns has a peak too narrow to sample, "
                                     "which the solution crosses near {}",
                                     describe(problem, place))};
      }
    }
  }
  return spike;
}

}  // namespace reprise::problem
