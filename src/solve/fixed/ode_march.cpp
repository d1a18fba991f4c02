#include "solve/fixed/ode_march.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/problem/features.h"
#include "solve/stops.h"

namespace reprise::solve {
namespace {

// The constants of the windows are empirical unless they give another reason.

/// Widths, as divisors or parts of the length of time. The narrowest is set by rounding.
constexpr double first_windows = 8, fewest_windows = 4, narrowest_ordinary = 1e-13;

/// The last window may be this much wider than planned, rather than leave a sliver.
constexpr double last_stretch = 1.2;

/// Gauss-Newton steps for a window, and for one that is weighed anew.
constexpr int window_steps = 10, reweighed_steps = 3;

/// A step controller for a residual that falls at `window_order`.
constexpr double window_order = 14, window_safety = 0.9;
constexpr double strongest_cut = 0.25, mildest_cut = 0.7, most_window_growth = 2;

/// After so many rejections in a row inside a narrow feature, an unknown is followed only down to
/// this part of its size.
constexpr int most_rejections = 3;
constexpr double noisy_depth = 1e-4;

/// The relative residual that rounding leaves, for each time that a number exceeds its changes.
constexpr double residual_rounding = 1e-14;

/// A change is weighed as if it were at least this part of the value.
constexpr double least_change = 1e-7;

using problem::Problem;
using problem::Statement;

/// By their lower ends.
using Windows = std::map<double, Network>;

/// The problem from the end of an earlier window on. In place of the initial conditions it has one
/// for each derivative that the equations do not determine, as yet without data.
Problem restarted(Problem problem, double from) {
  problem.guess.clear();
  std::erase_if(problem.conditions,
                [](const problem::Condition& condition) { return condition.part.fixes(0); });
  std::vector<int> orders(problem.unknowns.size());
  for (const Statement& equation : problem.equations) {
    for (const expr::Field& field : expr::fields(equation.formula)) {
      orders[field.unknown] = std::max(orders[field.unknown], field.orders[0]);
    }
  }
  for (int unknown = 0; unknown < std::ssize(orders); ++unknown) {
    expr::Field field{unknown};
    field.site[0] = from;
    for (; field.orders[0] < orders[unknown]; ++field.orders[0]) {
      problem.conditions.emplace_back(Statement{expr::Expr::field(field), {}, {}});
    }
  }
  return problem;
}

/// The data are numbers, which a trial solution can meet exactly.
void put_in_data(Problem& problem, const Network& earlier, double from) {
  const problem::Points end(std::vector{expr::Point{from}});
  for (const std::vector<double>& value : values_of(earlier, end))
    problem.guess.push_back({value[0], {}, {}});
  for (Statement& condition : problem.conditions) {
    condition.formula = condition.formula - train::evaluate(earlier.model, earlier.weights,
                                                            {&condition.formula, 1}, end)[0][0];
  }
}

Values piecewise_values(const Windows& windows, const problem::Points& points) {
  std::map<const Network*, std::vector<std::size_t>> members;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto after = windows.upper_bound(points[i][0]);
    members[&(after == windows.begin() ? after : std::prev(after))->second].push_back(i);
  }
  Values values(windows.begin()->second.model.shape.outputs, std::vector<double>(points.size()));
  for (const auto& [network, indices] : members) {
    std::vector<expr::Point> inside;
    for (const std::size_t index : indices) inside.push_back(points[index]);
    const Values part = values_of(*network, problem::Points(std::move(inside)));
    for (std::size_t k = 0; k < values.size(); ++k) {
      for (std::size_t i = 0; i < indices.size(); ++i) values[k][indices[i]] = part[k][i];
    }
  }
  return values;
}

class OdeMarcher {
 public:
  OdeMarcher(const train::Model& model, double start, Accuracy accuracy,
             std::span<const double> stops, Budget& budget)
      : model_(model), start_(start), accuracy_(accuracy), stops_(stops), budget_(budget) {}

  /// From the start to one end of the axis. Returns the time reached.
  double march_to(double end) {
    sizes_ = model_.scales.unknown;
    floor_ = sizes_;
    for (double& size : floor_) size *= depth();
    earlier_ = nullptr;
    int rejections = 0;
    double time = start_, width = length() / first_windows;
    const double narrowest = length() * narrowest_ordinary;
    while (time != end && width > narrowest && budget_.seconds_left() > 0) {
      const double stop = next_stop(stops_, time, end), left = std::abs(stop - time);
      const double next =
          left < last_stretch * width ? stop : time + std::copysign(width, end - time);
      if (next == time) break;
      const auto [accepted, growth] = try_window(time, next);
      // A stop just ahead says nothing of how wide a window may be.
      const double tried =
          accepted && next == stop ? std::max(left, width / growth) : std::abs(next - time);
      width = std::min(tried * growth, length() / fewest_windows);
      if (accepted) time = next;
      const bool in_feature = stop_spacing(stop, end > start_) < problem::narrow_cell * length();
      rejections = accepted || !in_feature ? 0 : rejections + 1;
      // A source's own rounding cannot be followed, however small the unknown still is.
      for (std::size_t k = 0; rejections == most_rejections && k < floor_.size(); ++k) {
        floor_[k] = std::max(floor_[k], noisy_depth * model_.scales.unknown[k]);
      }
    }
    return time;
  }

  Windows windows;

 private:
  train::Model window_model(double from, double to) const {
    Problem problem = earlier_ ? restarted(model_.problem, from) : model_.problem;
    if (earlier_) put_in_data(problem, *earlier_, from);
    problem.domain = problem.domain.slice(0, from, to);
    problem::Scales scales = model_.scales;
    scales.centre[0] = (from + to) / 2;
    scales.radius[0] = std::abs(to - from) / 2;
    scales.unknown = sizes_;
    return train::make_model(problem, model_.recipe,
                             earlier_ ? problem::Method::trial : model_.method, scales);
  }

  /// From a stop to the one before it.
  double stop_spacing(double stop, bool forward) const {
    return std::abs(stop - next_stop(stops_, stop, forward ? -HUGE_VAL : HUGE_VAL));
  }

  /// The relative residual that a window may have. Rounding sets a limit: that of the time where
  /// stops are close, and that of an unknown beside its offset.
  double allowed(const Collocation& window, const Values& start, double from, double to) const {
    const double stop = next_stop(stops_, from, to > from ? HUGE_VAL : -HUGE_VAL);
    double ratio = std::abs(from) / stop_spacing(stop, to > from);
    for (std::size_t k = 0; k < start.size(); ++k)
      ratio = std::max(ratio, std::abs(start[k][0]) / window.sizes()[k]);
    return accuracy_.slack * std::max(accuracy_.residual, residual_rounding * ratio);
  }

  double length() const { return 2 * model_.scales.radius[0]; }

  /// How far into a decay an unknown keeps its relative accuracy, since it may grow again. Marches
  /// of different accuracies differ in this too, and so disagree where it was not far enough.
  double depth() const { return std::pow(accuracy_.slack * accuracy_.residual, 4); }

  /// The relative residual over the accuracy.
  double excess(Collocation& window, double from, double to) const {
    std::vector<double> floor = floor_;
    const Values start =
        values_of(window.network(), problem::Points(std::vector{expr::Point{from}}));
    for (std::size_t k = 0; k < floor.size(); ++k)
      floor[k] = std::max(floor[k], least_change * std::abs(start[k][0]));
    window.measure(floor);
    window.measure_derivatives(length());
    return window.diagnose().residual / allowed(window, start, from, to);
  }

  /// Whether the window was accepted, and how much wider the next may be.
  std::pair<bool, double> try_window(double from, double to) {
    Collocation window(window_model(from, to), Layout(network::Activation::sin, 1), budget_);
    window.start_from_conditions();
    window.measure_derivatives(length());
    const bool converged = window.solve(window_steps);
    double over = excess(window, from, to);
    if (over > 1 && converged) {  // perhaps only weighed for the wrong sizes
      window.solve(reweighed_steps);
      over = excess(window, from, to);
    }
    const std::pair result(
        over <= 1, std::clamp(window_safety * std::pow(over, -1.0 / window_order), strongest_cut,
                              over <= 1 ? most_window_growth : mildest_cut));
    if (!result.first) return result;
    earlier_ = &windows.insert_or_assign(std::min(from, to), window.network()).first->second;
    sizes_ = window.sizes();
    for (std::size_t k = 0; k < sizes_.size(); ++k)
      floor_[k] = std::max(floor_[k], depth() * sizes_[k]);
    return result;
  }

  const train::Model& model_;
  double start_;
  Accuracy accuracy_;
  std::span<const double> stops_;
  Budget& budget_;
  const Network* earlier_ = nullptr;
  std::vector<double> sizes_, floor_;
};

}  // namespace

bool is_ordinary_start(const Problem& problem) {
  return problem.dimension() == 1 &&
         restarted(problem, 0).conditions.size() <= problem.conditions.size();
}

OdeMarch march_ode(const train::Model& model, double start, Accuracy accuracy,
                   std::span<const double> stops, Budget& budget) {
  OdeMarcher marcher(model, start, accuracy, stops, budget);
  const problem::Axis& range = model.problem.domain[0];
  OdeMarch result;
  for (const double end : {range.low, range.high}) {
    const double reached = marcher.march_to(end);
    if (reached == end) continue;
    if (budget.seconds_left() > 0) result.stuck_at = reached;
    return result;
  }
  for (const auto& window : marcher.windows) {
    result.breaks.push_back((window.first - range.low) / range.width());
  }
  result.breaks.push_back(1);
  result.solution = [windows = std::make_shared<Windows>(std::move(marcher.windows))](
                        const problem::Points& points) {
    return piecewise_values(*windows, points);
  };
  return result;
}

}  // namespace reprise::solve
