#include "reprise/problem/domain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

#include "problem/shapes/cover.h"
#include "problem/shapes/outline.h"
#include "reprise/base/fingerprint.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/parser.h"
#include "reprise/expr/region_bounds.h"

namespace reprise::problem {
namespace {

/// To the nearer end, in widths; negative outside.
double depth_in(const Axis& axis, double value) {
  return std::min(value - axis.low, axis.high - value) / axis.width();
}

/// The test with each level lowered by what a step of that part of the box can change it by.
expr::Region loosened(const expr::Region& test, const Frame& frame, double part) {
  return replace_inequalities(smoothed(test), [&](const expr::Region& each) {
    expr::Expr slack;
    for (int axis = 0; axis < frame.dimension; ++axis) {
      const expr::Interval& side = frame.box[axis];
      slack = slack + (part * side.width() + 1e-15 * side.magnitude()) *
                          expr::Expr::apply(expr::Op::abs, expr::derivative(each.level, axis));
    }
    // Where a slope has no value, the level itself decides.
    const expr::Region loose = expr::Region::not_above_zero(each.level - slack);
    return slack.is_constant() ? loose : each | loose;
  });
}

/// No piece gets less than this part of an equal share, so that a small hole is seen.
constexpr double least_share = 0.25;

constexpr int cut_landmarks = 48;

}  // namespace

struct Domain::Shape {
  Frame frame;
  expr::Region test, loose_test;
  Interior interior;
  std::vector<Piece> boundary;
};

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

int BoundaryPart::codimension() const {
  if (!pieces.empty()) return 1;
  return expr::max_variables - static_cast<int>(std::count(site.begin(), site.end(), std::nullopt));
}

std::uint64_t fingerprint(const BoundaryPart& part) {
  Fingerprint digest;
  for (const std::optional<double>& held : part.site)
    digest.add(held.has_value()).add(held.value_or(0));
  for (const Piece& piece : part.pieces)
    digest.add(piece.level().fingerprint()).add(fingerprint(piece.where()));
  return digest.value();
}

std::vector<int> shares(std::span<const double> sizes, std::span<const double> least_parts,
                        int total) {
  const double whole = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const int each = total >= std::ssize(sizes) ? 1 : 0;
  std::vector<double> sums{0};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const double due = total * std::max(sizes[i] / whole, least_parts[i]);
    sums.push_back(sums.back() + std::max(due - each, 1e-9));
  }
  const double scale = double(total - each * std::ssize(sizes)) / sums.back();
  std::vector<int> counts(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i)
    counts[i] = each + int(std::lround(sums[i + 1] * scale) - std::lround(sums[i] * scale));
  return counts;
}

Domain::Domain(std::vector<Axis> axes, const expr::Region& test,
               const std::array<bool, expr::max_variables>& is_space)
    : axes_(std::move(axes)) {
  Frame bounds = frame();
  bounds.is_space = is_space;
  expr::Region own = expr::RegionBounds().within(test, bounds.box);
  const Interior interior = find_interior(bounds, own);
  if (interior.cover().is_whole) own = {};
  shape_ = std::make_shared<const Shape>(
      Shape{bounds, own, loosened(own, bounds, rounding), interior,
            interior.measure() > 0 ? outline(bounds, own) : std::vector<Piece>()});
}

const expr::Region& Domain::test() const {
  static const expr::Region everywhere;
  return shape_ ? shape_->test : everywhere;
}

Frame Domain::frame() const {
  if (shape_) return shape_->frame;
  Frame bounds{.dimension = dimension()};
  for (int axis = 0; axis < dimension(); ++axis) {
    bounds.box[axis] = {axes_[axis].low, axes_[axis].high};
    bounds.is_space[axis] = axes_[axis].name != expr::time_name;
  }
  return bounds;
}

std::vector<Piece> Domain::boundary() const {
  return shape_ ? shape_->boundary : outline(frame(), {});
}

double Domain::filled() const {
  if (is_box()) return 1;
  double part = shape_->interior.measure();
  for (const Axis& axis : axes_) part /= axis.width();
  return part;
}

Domain Domain::slice(int axis, double from, double to) const {
  Domain part = *this;
  std::tie(part.axes_[axis].low, part.axes_[axis].high) = std::minmax(from, to);
  return shape_ ? Domain(part.axes_, test(), shape_->frame.is_space) : part;
}

double Domain::distance(const expr::Point& point) const {
  double least = HUGE_VAL;
  for (int axis = 0; axis < dimension(); ++axis) {
    least = std::min(least, depth_in(axes_[axis], point[axis]));
  }
  return least;
}

bool Domain::contains(const expr::Point& point) const {
  return distance(point) >= -rounding &&
         (is_box() || expr::contains(shape_->loose_test, {&point, 1})[0]);
}

std::vector<bool> Domain::contains(std::span<const expr::Point> points) const {
  std::vector<bool> passes =
      is_box() ? std::vector(points.size(), true) : expr::contains(shape_->loose_test, points);
  for (std::size_t axis = 0; axis < size(); ++axis) {
    const double slack = rounding * axes_[axis].width();
    const double low = axes_[axis].low - slack, high = axes_[axis].high + slack;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double value = points[i][axis];
      if (value < low || value > high) passes[i] = false;
    }
  }
  return passes;
}

Points Domain::inside(const Points& points) const {
  const std::vector<bool> passes = contains(points.list());
  return points.kept_if([&](std::size_t i) { return passes[i]; });
}

std::string Domain::why_outside(const expr::Point& point) const {
  if (distance(point) >= -rounding) {
    std::string text;
    for (int axis = 0; axis < dimension(); ++axis)
      text += fmt::format("{}{} = {}", axis == 0 ? "" : ", ", axes_[axis].name, point[axis]);
    return text + " is outside the domain, since it fails a test in `domain`";
  }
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
  Points points = Points::grid(std::move(lines));
  return is_box() ? std::move(points) : inside(points);
}

Points Domain::scattered(int count, int first) const {
  return sample({}, count, halton_sequence(dimension(), first));
}

Points Domain::landmarks(const BoundaryPart& part) const {
  Points points;
  for (const Piece& piece : part.pieces) points.append(piece.landmarks());
  if (!part.pieces.empty()) return points;
  const int free = dimension() - part.codimension();
  return sample(part, free == 0 ? 1 : cut_landmarks, halton_sequence(free));
}

Points Domain::sample(const BoundaryPart& part, int count, const UnitSequence& next) const {
  if (!part.pieces.empty()) {
    // The many sides of a polygon count as one against a curved piece.
    const auto flat = double(std::ranges::count_if(part.pieces, &Piece::is_flat));
    const auto all = double(part.pieces.size());
    std::vector<double> sizes, least;
    for (const Piece& piece : part.pieces) {
      sizes.push_back(piece.measure());
      least.push_back(least_share / (piece.is_flat() ? all : all - flat + std::min(flat, 1.0)));
    }
    Points points;
    for (std::size_t i = 0; const int share : shares(sizes, least, count))
      points.append(part.pieces[i++].sample(share, next));
    return points;
  }
  if (!is_box() && part.codimension() == 0) return Points(shape_->interior.sample(count, next));
  if (!is_box()) {
    Frame cut = frame();
    for (int axis = 0; axis < dimension(); ++axis) {
      if (const std::optional<double> held = part.site[axis]) cut.box[axis] = {*held, *held};
    }
    return Points(find_interior(cut, hold(shape_->loose_test, part.site)).sample(count, next));
  }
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
