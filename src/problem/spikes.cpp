#include "reprise/problem/spikes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "problem/complaints.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/enclosure.h"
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

/// The largest parts of a formula that hold unknowns, but no derivative, and are not linear.
void add_functions_of_unknowns(const expr::Expr& e, std::vector<expr::Expr>& found) {
  if (!e.has_fields() || expr::is_linear(e) || std::ranges::count(found, e) > 0) return;
  if (std::ranges::all_of(expr::fields(e), [](const expr::Field& field) {
        return field == expr::Field{field.unknown};
      })) {
    return found.push_back(e);
  }
  add_functions_of_unknowns(e.left(), found);
  if (operand_count(e.op()) == 2) add_functions_of_unknowns(e.right(), found);
}

/// The mean, over a stretch, of how far the function strays beyond `ends`.
double mean_excess(expr::Enclosure& function, const Inputs& from, const Inputs& to,
                   expr::Interval ends) {
  int cells = 0;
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
    return std::max({0.0, bound.centre - ends.high, ends.low - bound.centre});
  };
  return mean(mean, from, to, 0);
}

/// What a line's samples miss, relative to the integral along it, and where they miss most.
std::pair<double, expr::Point> missed_along(expr::Enclosure& function, const Points& line, int axis,
                                            const std::vector<std::vector<double>>& values) {
  std::vector<Inputs> inputs(line.size());
  std::vector<double> sampled(line.size());
  for (std::size_t i = 0; i < line.size(); ++i) {
    for (const expr::Expr& input : function.inputs()) {
      inputs[i].push_back(input.has_fields() ? values[input.field().unknown][i]
                                             : line[i][input.axis()]);
    }
    sampled[i] = function.between(inputs[i], inputs[i]).centre;
  }
  const double margin = least_spike * finite_range(sampled);
  double integral = 0, missed = 0;
  std::pair<double, expr::Point> worst;
  for (std::size_t i = 1; i < line.size(); ++i) {
    if (!std::isfinite(sampled[i - 1] + sampled[i])) continue;
    const auto [low, high] = std::minmax(sampled[i - 1], sampled[i]);
    const double length = line[i][axis] - line[i - 1][axis];
    const double excess =
        length * mean_excess(function, inputs[i - 1], inputs[i], {low - margin, high + margin});
    integral += length * std::abs(sampled[i]) + excess;
    missed += excess;
    worst = std::max(worst, {excess, line[i]});
  }
  return {missed > 0 ? missed / integral : 0, worst.second};
}

}  // namespace

Spike find_missed_spike(const Problem& problem, const SolutionValues& solution,
                        const std::vector<std::vector<double>>& samples) {
  std::vector<expr::Expr> formulas;
  for (const Statement* statement : statements_of(problem)) {
    // A condition's fields are looked at throughout the domain, which includes their face.
    add_functions_of_unknowns(
        expr::replace_fields(
            statement->formula,
            [&](const expr::Field& field) {
              return expr::Expr::field(
                  problem.dimension() > 1 ? expr::Field{field.unknown, field.orders} : field);
            }),
        formulas);
  }
  Spike spike;
  if (formulas.empty()) return spike;
  std::vector<expr::Enclosure> functions(formulas.begin(), formulas.end());
  const Points through = problem.domain.scattered(problem.dimension() == 1 ? 1 : spike_lines);
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    for (const expr::Point& point : through.list()) {
      std::vector<expr::Point> list;
      for (const double x : samples[axis]) list.emplace_back(point)[axis] = x;
      const Points line(std::move(list));
      const std::vector<std::vector<double>> values = solution(line);
      for (expr::Enclosure& function : functions) {
        const auto [missed, place] = missed_along(function, line, axis, values);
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
