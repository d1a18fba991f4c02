#include "reprise/problem/domain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <tuple>

namespace reprise::problem {
namespace {

/// The digits of `index`, mirrored about the point.
double radical_inverse(int index, int base) {
  double result = 0;
  for (double unit = 1.0 / base; index > 0; index /= base, unit /= base) {
    result += unit * (index % base);
  }
  return result;
}

/// To the nearer end, in widths; negative outside.
double depth_in(const Axis& axis, double value) {
  return std::min(value - axis.low, axis.high - value) / axis.width();
}

}  // namespace

std::vector<double> coordinates(const Axis& axis, int count, GridKind kind) {
  const bool has_ends = kind != GridKind::midpoints && count > 1;
  std::vector<double> result(count);
  for (int i = 0; i < count; ++i) {
    double fraction = has_ends ? i / (count - 1.0) : (i + 0.5) / count;
    if (kind == GridKind::chebyshev) fraction = (1 - std::cos(std::numbers::pi * fraction)) / 2;
    result[i] = axis.low + axis.width() * fraction;
  }
  if (has_ends) result.back() = axis.high;
  return result;
}

expr::Point halton(int index, int dimension) {
  constexpr std::array bases{2, 3, 5, 7};
  expr::Point point{};
  for (int axis = 0; axis < dimension; ++axis) {
    const double shifted = radical_inverse(index, bases[axis]) + (axis + 1) * std::numbers::phi;
    point[axis] = shifted - std::floor(shifted);
  }
  return point;
}

int BoundaryPart::codimension() const {
  return expr::max_variables - static_cast<int>(std::count(site.begin(), site.end(), std::nullopt));
}

Domain Domain::slice(int axis, double from, double to) const {
  Domain part = *this;
  std::tie(part.axes_[axis].low, part.axes_[axis].high) = std::minmax(from, to);
  return part;
}

double Domain::distance(const expr::Point& point) const {
  double least = HUGE_VAL;
  for (int axis = 0; axis < dimension(); ++axis) {
    least = std::min(least, depth_in(axes_[axis], point[axis]));
  }
  return least;
}

std::string Domain::why_outside(const expr::Point& point) const {
  int axis = 0;
  while (axis + 1 < dimension() && snapped(axis, point[axis])) ++axis;
  const auto& [name, low, high] = axes_[axis];
  return fmt::format("{0} = {1} is outside the domain, where {2} <= {0} <= {3}", name, point[axis],
                     low, high);
}

std::optional<double> Domain::snapped(int axis, double value) const {
  const Axis& range = axes_[axis];
  const double depth = depth_in(range, value);
  if (depth < -rounding) return std::nullopt;
  if (depth > rounding) return value;
  return value - range.low < range.high - value ? range.low : range.high;
}

bool Domain::is_corner(const expr::Point& point) const {
  int faces = 0;
  for (int axis = 0; axis < dimension(); ++axis) faces += depth_in(axes_[axis], point[axis]) == 0;
  return faces > 1;
}

expr::Point Domain::moved_inwards(expr::Point point, double step) const {
  for (int axis = 0; axis < dimension(); ++axis) {
    const Axis& range = axes_[axis];
    const double inwards = point[axis] - range.low < range.high - point[axis] ? 1 : -1;
    point[axis] += inwards * step * (axis + 1) * range.width();
  }
  return point;
}

Points Domain::grid(std::span<const int> counts, GridKind kind) const {
  std::vector<std::vector<double>> lines(size());
  for (std::size_t axis = 0; axis < size(); ++axis) {
    lines[axis] = coordinates(axes_[axis], counts[axis], kind);
  }
  return Points::grid(std::move(lines));
}

Points Domain::scattered(int count, int first) const {
  std::vector<expr::Point> points(count);
  for (int i = 0; i < count; ++i) {
    points[i] = halton(first + i, dimension());
    for (int axis = 0; axis < dimension(); ++axis) {
      points[i][axis] = axes_[axis].low + axes_[axis].width() * points[i][axis];
    }
  }
  return Points(std::move(points));
}

Points Domain::sample(const BoundaryPart& part, int count, const UnitSequence& next) const {
  std::vector<expr::Point> points(count);
  for (expr::Point& point : points) {
    const expr::Point unit = next();
    for (int axis = 0, used = 0; axis < dimension(); ++axis) {
      const Axis& range = axes_[axis];
      point[axis] = part.fixes(axis) ? *part.site[axis] : range.low + range.width() * unit[used++];
    }
  }
  return Points(std::move(points));
}

}  // namespace reprise::problem
