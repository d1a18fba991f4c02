#include "reference/features.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <unordered_set>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/grids.h"

namespace reprise::reference {
namespace {

using expr::Expr;
using problem::Problem;

/// The parts of a problem's formulas that hold no unknown.
struct Data {
  std::vector<Expr> functions;  // as large as they can be
  std::vector<Expr> switches;   // the arguments of abs and sign
  std::unordered_set<std::uint64_t> seen;

  void gather(const Expr& e, bool within_function = false) {
    if (expr::operand_count(e.op()) == 0) return;
    if (!seen.insert(e.fingerprint() + (within_function ? 1 : 0)).second) return;
    const bool is_data = !e.has_fields();
    if (is_data && !within_function) functions.push_back(e);
    if (is_data && (e.op() == expr::Op::abs || e.op() == expr::Op::sign)) {
      switches.push_back(e.left());
    }
    gather(e.left(), is_data);
    gather(e.right(), is_data);
  }
};

/// A function sampled evenly along the axes that it depends on.
struct Samples {
  std::vector<int> varying;
  Axes axes;
  Tensor values;
};

Samples sample(const Problem& problem, const Expr& function) {
  Samples samples;
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    if (function.depends_on(axis)) samples.varying.push_back(axis);
  }
  constexpr std::array counts{1, 512, 96, 24, 12};
  const int count = problem.dimension() == 1 ? 2048 : counts.at(samples.varying.size());
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    samples.values.shape[axis] = function.depends_on(axis) ? count : 1;
    samples.axes.push_back(problem::coordinates(problem.domain[axis], samples.values.shape[axis],
                                                problem::GridKind::midpoints));
  }
  samples.values.data = expr::evaluate(function, problem::Points::grid(samples.axes).list());
  return samples;
}

void add_sign_changes(const Problem& problem, const Expr& function, Axes& breaks) {
  const Samples samples = sample(problem, function);
  if (samples.varying.size() != 1) return;
  const int axis = samples.varying[0];
  const std::vector<double>& values = samples.values.data;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (!(values[i - 1] < 0 && values[i] >= 0) && !(values[i - 1] >= 0 && values[i] < 0)) continue;
    double low = samples.axes[axis][i - 1], high = samples.axes[axis][i];
    for (int halving = 0; halving < 52; ++halving) {
      expr::Point middle{};
      middle[axis] = (low + high) / 2;
      ((expr::evaluate(function, middle) < 0) == (values[i] < 0) ? high : low) = middle[axis];
    }
    breaks[axis].push_back(values[i] < 0 ? low : high);
  }
}

/// The widest that an element around a place may be.
struct Limit {
  double place, width;
};

/// An element may span a dozen of the lengths over which the curvature would cover the function's
/// whole range: twelve standard deviations of a Gaussian, or under three periods of a sine.
void add_limits(const Samples& samples, int axis, const std::vector<double>& kinks,
                std::vector<Limit>& limits) {
  const std::vector<double>& values = samples.values.data;
  const std::vector<double>& places = samples.axes[axis];
  double low = std::numeric_limits<double>::infinity(), high = -low;
  for (const double value : values) {
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (high - low <= 1e-12 * std::abs(high)) return;
  const std::size_t stride = samples.values.stride(axis);
  for (std::size_t i = 1; i + 1 < places.size(); ++i) {
    if (*std::ranges::lower_bound(kinks, places[i - 1]) <= places[i + 1]) continue;
    double bend = 0;
    for (std::size_t line = i * stride; line < values.size(); line += stride * places.size()) {
      for (std::size_t j = line; j < line + stride; ++j) {
        bend = std::max(bend, std::abs(values[j - stride] - 2 * values[j] + values[j + stride]));
      }
    }
    const double width = 12 * (places[1] - places[0]) * std::sqrt((high - low) / bend);
    if (width < kinks.back() - kinks.front()) limits.push_back({places[i], width});
  }
}

/// Appends the breaks after the last one, up to `end`.
void subdivide(const std::vector<Limit>& limits, double end, std::vector<double>& breaks) {
  const double start = breaks.back();
  const auto is_broken = [&](const Limit& limit) {
    return start <= limit.place && limit.place <= end && limit.width < end - start;
  };
  if (std::ranges::none_of(limits, is_broken)) return breaks.push_back(end);
  subdivide(limits, (start + end) / 2, breaks);
  subdivide(limits, end, breaks);
}

}  // namespace

Axes feature_breaks(const Problem& problem) {
  Data data;
  for (const problem::Statement& equation : problem.equations) data.gather(equation.formula);
  for (const problem::Statement& guess : problem.guess) data.gather(guess.formula);
  for (const problem::Condition& condition : problem.conditions) {
    data.gather(expr::hold(condition.formula, condition.part.site));
  }
  Axes kinks;
  for (const problem::Axis& axis : problem.domain) kinks.push_back({axis.low, axis.high});
  for (const Expr& argument : data.switches) add_sign_changes(problem, argument, kinks);
  for (std::vector<double>& places : kinks) std::ranges::sort(places);

  std::vector<std::vector<Limit>> limits(kinks.size());
  for (const Expr& function : data.functions) {
    const Samples samples = sample(problem, function);
    for (const int axis : samples.varying) add_limits(samples, axis, kinks[axis], limits[axis]);
  }
  Axes breaks;
  for (std::size_t axis = 0; axis < kinks.size(); ++axis) {
    std::vector<double>& along = breaks.emplace_back(1, kinks[axis].front());
    const double same = 1e-10 * (kinks[axis].back() - kinks[axis].front());
    for (const double kink : kinks[axis]) {
      if (kink - along.back() > same) subdivide(limits[axis], kink, along);
    }
  }
  return breaks;
}

}  // namespace reprise::reference
