#include "problem/trial/level_sets.h"

#include <algorithm>
#include <cmath>

#include "problem/orders.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/enclosure.h"
#include "reprise/expr/program.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Point;

constexpr int inner_samples = 400;
constexpr int samples_of_piece = 24;

/// At a double zero each step only halves the distance.
constexpr int most_steps_to_zero = 48;
constexpr double longest_newton_step = 0.25;
constexpr double converged_step = 1e-13;

/// A point that is inside after steps of this length is not on the boundary.
constexpr double boundary_clearance = 1e-6;

}  // namespace

Expr dot(std::span<const Expr> a, std::span<const Expr> b) {
  Expr sum;
  for (std::size_t i = 0; i < a.size(); ++i) sum = sum + a[i] * b[i];
  return sum;
}

LevelSets::LevelSets(const Problem& problem) : domain_(problem.domain) {
  const Frame frame = domain_.frame();
  double widest = 0;
  for (int axis = 0; axis < frame.dimension; ++axis) {
    if (frame.is_space[axis]) widest = std::max(widest, domain_[axis].width());
  }
  for (int axis = 0; axis < frame.dimension; ++axis)
    units_[axis] = frame.is_space[axis] ? widest : domain_[axis].width();
  for (int axis = 0; axis < frame.dimension; ++axis)
    continuity_[axis] = highest_order(problem, axis) - int(!frame.is_space[axis]);
  const auto add = [&](const Points& points) {
    samples_.insert(samples_.end(), points.list().begin(), points.list().end());
  };
  add(domain_.scattered(inner_samples));
  for (const Piece& piece : domain_.boundary()) add(piece.sample(samples_of_piece, 0));
}

std::vector<Expr> LevelSets::gradient(const Expr& formula) const {
  std::vector<Expr> parts(domain_.size());
  for (int axis = 0; axis < domain_.dimension(); ++axis)
    parts[axis] = units_[axis] * expr::derivative(formula, axis);
  return parts;
}

std::vector<double> LevelSets::slopes(const Expr& formula, std::span<const Point> points) const {
  const std::vector<Expr> parts = gradient(formula);
  return expr::evaluate(Expr::apply(expr::Op::sqrt, dot(parts, parts)), points);
}

double LevelSets::peak(const Expr& formula) const {
  return finite_peak(expr::evaluate(formula, samples_));
}

std::vector<double> LevelSets::step(std::span<const Expr> with_gradients, std::span<Point> points,
                                    double part) const {
  const int dimension = domain_.dimension();
  const bool is_pair = std::ssize(with_gradients) > dimension + 1;
  const std::vector<std::vector<double>> values = expr::evaluate(with_gradients, points);
  std::vector<double> lengths(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    // The shortest step to each zero in turn, the second at right angles to the first gradient.
    Point move{}, first{};
    for (int row = 0; row <= int(is_pair); ++row) {
      const auto own = std::span(values).subspan(std::size_t(row) * (dimension + 1));
      double lack = own[0][i], along = 0, square = 0;
      for (int axis = 0; axis < dimension; ++axis) {
        lack += own[1 + axis][i] * move[axis];
        along += own[1 + axis][i] * first[axis];
      }
      if (lack == 0 && !is_pair) break;
      Point direction{};
      for (int axis = 0; axis < dimension; ++axis) {
        direction[axis] = own[1 + axis][i] - along * first[axis];
        square += direction[axis] * direction[axis];
      }
      for (int axis = 0; axis < dimension; ++axis) {
        if (lack != 0) move[axis] -= lack * direction[axis] / square;
        first[axis] = direction[axis] / std::sqrt(square);
      }
    }
    for (const double component : move) lengths[i] += component * component;
    lengths[i] = std::sqrt(lengths[i]);
    if (!(lengths[i] > 0) || !std::isfinite(lengths[i])) continue;
    const double taken = std::min(part, longest_newton_step / lengths[i]);
    for (int axis = 0; axis < dimension; ++axis)
      points[i][axis] += taken * units_[axis] * move[axis];
  }
  return lengths;
}

std::vector<Point> LevelSets::zeros(std::span<const Expr> formulas,
                                    std::span<const Point> starts) const {
  std::vector<Expr> with_gradients;
  for (const Expr& formula : formulas) {
    if (!expr::Enclosure(formula).on(domain_.frame().box).range.contains(0)) return {};
    with_gradients.push_back(formula);
    std::ranges::move(gradient(formula), std::back_inserter(with_gradients));
  }
  double rounding = 1;  // of the coordinates, in units
  for (int axis = 0; axis < domain_.dimension(); ++axis)
    rounding = std::max(rounding, std::abs(domain_[axis].low) / units_[axis] / 100);
  std::vector<Point> found, moving(starts.begin(), starts.end());
  for (int count = 0; count < most_steps_to_zero && !moving.empty(); ++count) {
    const std::vector<double> lengths = step(with_gradients, moving, 1);
    const auto has_arrived = [&](std::size_t i) { return lengths[i] < converged_step * rounding; };
    std::ranges::copy(selected(moving, has_arrived), std::back_inserter(found));
    moving = selected(moving,
                      [&](std::size_t i) { return !has_arrived(i) && std::isfinite(lengths[i]); });
  }
  const std::vector<bool> inside = domain_.contains(found);
  return selected(found, [&](std::size_t i) { return inside[i]; });
}

std::vector<Point> LevelSets::towards_zero(const Expr& formula, std::vector<Point> points,
                                           double part) const {
  std::vector<Expr> with_gradient = gradient(formula);
  with_gradient.insert(with_gradient.begin(), formula);
  step(with_gradient, points, part);
  return points;
}

std::vector<bool> LevelSets::are_interior(std::span<const Point> points) const {
  std::vector<bool> interior(points.size(), true);
  const Frame frame = domain_.frame();
  // Steps along the axes alone could run along both sides of a re-entrant corner.
  for (int axis = 0; axis < frame.dimension; ++axis) {
    for (const double along : {-1.0, 1.0}) {
      for (const double aside : {-0.3, 0.3}) {
        std::vector<Point> moved(points.begin(), points.end());
        for (Point& point : moved) {
          for (int other = 0; other < frame.dimension; ++other)
            point[other] += boundary_clearance * units_[other] * (other == axis ? along : aside);
        }
        const std::vector<bool> inside = domain_.contains(moved);
        for (std::size_t i = 0; i < points.size(); ++i) interior[i] = interior[i] && inside[i];
      }
    }
  }
  return interior;
}

}  // namespace reprise::problem
