#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "problem/orders.h"
#include "problem/scales/centres.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/scales.h"

// The waves of a solution are those of the data, and those at which the equations ring.
namespace reprise::problem {
namespace {

using expr::Expr;

/// With fewer training points than this to a wave, a network can fit them and miss the wave.
constexpr double fewest_per_wave = 4;

/// What is advised, in one variable and in more, where points cost more.
constexpr double advised_per_wave = 20, advised_per_wave_on_grids = 10;

/// A wiggle under this part of the data's range is no wave.
constexpr double least_swing = 0.05;

/// A mode rings if it turns at least this many radians while it decays or grows by a factor of e.
constexpr double least_ringing = 2;

constexpr int line_samples = 257, coefficient_samples = 4;

int turning_points(std::span<const double> values) {
  const double swing =
      std::max(least_swing * finite_range(values), offset_rounding * finite_peak(values));
  int turns = 0, direction = 0;
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
    const int moves = direction <= 0 && value > low + swing    ? 1
                      : direction >= 0 && value < high - swing ? -1
                                                               : 0;
    if (moves == 0) continue;
    turns += direction != 0;
    direction = moves;
    low = high = value;
  }
  return turns;
}

/// Along each axis, the largest wavenumber of the sources and the conditions' data.
expr::Point data_wavenumbers(const Problem& problem) {
  expr::Point wavenumbers{};
  const expr::Point inside = problem.domain.scattered(1)[0];
  const auto is_on_pieces = [&](const Statement& statement) {  // along which no line runs
    return std::ranges::any_of(problem.conditions, [&](const Condition& condition) {
      return &condition == &statement && condition.part.site == expr::Site{};
    });
  };
  for (const Statement* statement : statements_of(problem)) {
    const Expr data = expr::without_fields(statement->formula);
    if (is_on_pieces(*statement)) continue;
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      if (!data.depends_on(axis)) continue;
      std::vector<expr::Point> line;
      for (const double x : coordinates(problem.domain[axis], line_samples, GridKind::midpoints)) {
        line.emplace_back(inside)[axis] = x;
      }
      const int turns =
          turning_points(expr::evaluate(data, problem.domain.inside(Points(line)).list()));
      wavenumbers[axis] =
          std::max(wavenumbers[axis], std::numbers::pi * turns / problem.domain[axis].width());
    }
  }
  return wavenumbers;
}

/// Each equation's terms, with the coefficients that they have at the unknowns' centres.
std::vector<std::vector<FieldTerm>> linearised(const Problem& problem) {
  const std::vector<double> centres =
      is_linear(problem) ? std::vector<double>() : unknown_centres(problem);
  std::vector<std::vector<FieldTerm>> equations;
  for (const Statement& equation : problem.equations) {
    for (FieldTerm& term : equations.emplace_back(terms_of(equation.formula))) {
      term.coefficient = expr::replace_fields(term.coefficient, [&](const expr::Field& field) {
        return Expr(expr::total(field.orders) == 0 ? centres[field.unknown] : 0);
      });
    }
  }
  return equations;
}

/// The largest wavenumber of a ringing mode exp(s x) along one axis, with the coefficients frozen
/// at a point and the given waves along the other axes. The s are a companion matrix's eigenvalues.
double ringing_wavenumber(std::span<const std::vector<FieldTerm>> equations,
                          const std::vector<int>& orders, int axis, const expr::Point& point,
                          const expr::Point& wavenumbers) {
  std::vector<int> first(orders.size() + 1);
  std::partial_sum(orders.begin(), orders.end(), first.begin() + 1);
  const auto count = std::ssize(orders);
  Eigen::MatrixXcd highest = Eigen::MatrixXcd::Zero(count, count);
  Eigen::MatrixXcd lower = Eigen::MatrixXcd::Zero(count, first.back());
  for (int row = 0; row < count; ++row) {
    for (const auto& [field, coefficient] : equations[row]) {
      std::complex<double> value = expr::evaluate(coefficient, point);
      for (int other = 0; other < expr::max_variables; ++other) {
        for (int n = 0; other != axis && n < field.orders[other]; ++n) {
          value *= std::complex(0.0, wavenumbers[other]);
        }
      }
      const int k = field.unknown, order = field.orders[axis];
      (order == orders[k] ? highest(row, k) : lower(row, first[k] + order)) += value;
    }
  }
  const Eigen::MatrixXcd solved = highest.partialPivLu().solve(lower);
  if (first.back() == 0 || !solved.allFinite()) return 0;  // as with a constraint
  Eigen::MatrixXcd companion = Eigen::MatrixXcd::Zero(first.back(), first.back());
  companion.diagonal(1).setOnes();
  for (int k = 0; k < count; ++k) {
    if (orders[k] > 0) companion.row(first[k + 1] - 1) = -solved.row(k);
  }
  double largest = 0;
  const Eigen::ComplexEigenSolver<Eigen::MatrixXcd> modes(companion, false);
  for (const std::complex<double>& s : modes.eigenvalues()) {
    if (std::abs(s.imag()) > least_ringing * std::abs(s.real())) {
      largest = std::max(largest, std::abs(s.imag()));
    }
  }
  return largest;
}

}  // namespace

std::optional<Finding> too_few_points(const Problem& problem) {
  if (problem.equations.size() != problem.unknowns.size()) return std::nullopt;
  const expr::Point driven = data_wavenumbers(problem);
  const auto equations = linearised(problem);
  const Points samples = problem.domain.scattered(coefficient_samples);
  std::vector<std::string> causes;
  double all_waves = 1, fewest_scattered = 1, advised_scattered = 1;
  const double per_wave = problem.dimension() == 1 ? advised_per_wave : advised_per_wave_on_grids;
  std::vector<double> advised(problem.points.begin(), problem.points.end());
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    const std::vector<int> orders = orders_along(problem, axis);
    if (std::ranges::min(orders) < 0) return std::nullopt;
    double ringing = 0;
    for (const expr::Point& point : samples.list()) {
      ringing += ringing_wavenumber(equations, orders, axis, point, driven) / coefficient_samples;
    }
    const Axis& range = problem.domain[axis];
    const double waves = std::max(driven[axis], ringing) * range.width() / (2 * std::numbers::pi);
    all_waves *= std::max(1.0, waves);
    fewest_scattered *= std::max(1.0, fewest_per_wave * waves);
    advised_scattered *= std::round(std::max(1.0, waves)) * per_wave;
    if (problem.points[axis] >= fewest_per_wave * waves) continue;
    causes.push_back(fmt::format("{} points along {} for about {:.0f} waves of the solution",
                                 problem.points[axis], range.name, std::max(1.0, waves)));
    advised[axis] = std::round(std::max(1.0, waves)) * per_wave;
  }
  if (problem.sample) {  // whose points serve every axis at once
    if (problem.sample->interior >= fewest_scattered) return std::nullopt;
    return Finding{
        fmt::format("too few points: {} cannot resolve the solution, which has about {:.0f} waves",
                    problem.sample->interior, all_waves),
        fmt::format(
            "Set sample.interior = {:.0f}, and give the network a few hidden units for each wave.",
            advised_scattered)};
  }
  if (causes.empty()) return std::nullopt;
  return Finding{
      fmt::format("too few points: the grid has {}", fmt::join(causes, ", and ")),
      fmt::format("Set points = [{:.0f}], and give the network a few hidden units for each wave.",
                  fmt::join(advised, ", "))};
}

}  // namespace reprise::problem
