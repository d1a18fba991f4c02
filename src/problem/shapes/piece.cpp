#include "reprise/problem/piece.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "problem/shapes/cover.h"
#include "problem/shapes/surface.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/expr/region_bounds.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Region;

constexpr int landmark_count = 48;

/// Relative to the frame. Where two levels touch, rounding leaves a piece of up to this size.
constexpr double least_piece = 1e-6;

/// A formula for the other side takes so many steps, and so does not itself seem to lie on the
/// piece.
constexpr double steps_aside = 4;

/// A step off a piece along an axis. It is far above rounding, and far below any feature.
double step_along(const expr::Interval& side) {
  return 1e-9 * side.width() + 1e-13 * side.magnitude();
}

/// The vector of length 1 along another.
std::vector<Expr> normalised(std::vector<Expr> components) {
  Expr square;
  for (const Expr& each : components) square = square + each * each;
  for (Expr& each : components) each = each / Expr::apply(expr::Op::sqrt, square);
  return components;
}

}  // namespace

struct Piece::Data {
  Frame frame;
  Expr level;
  Region where;
  std::vector<Expr> normal{};
  std::vector<Expr> step{};  // outwards, along each axis
  std::optional<Face> face{};
  bool is_flat = false;
  std::optional<Interior> on_face{};
  std::optional<Surface> surface{};
  double measure = 0;
  Points landmarks{};

  const Cover& cover() const { return on_face ? on_face->cover() : surface->cover(); }

  expr::Site site() const {
    expr::Site held;
    if (face) held[face->axis] = face->value;
    return held;
  }

  /// Makes the level of a plane a distance, and notes whether it is a face.
  void flatten(std::span<const Expr> gradient) {
    double square = 0;
    for (const Expr& slope : gradient) square += slope.value() * slope.value();
    if (square == 0) return;
    is_flat = true;
    if (std::ranges::count_if(gradient, [](const Expr& slope) { return !slope.is(0); }) > 1) {
      if (std::abs(square - 1) > 1e-15) level = level / std::sqrt(square);
      return;
    }
    const auto axis =
        int(std::ranges::find_if_not(gradient, [](auto& slope) { return slope.is(0); }) -
            gradient.begin());
    const double slope = gradient[axis].value();
    face = {axis, -expr::evaluate(level, expr::Point{}) / slope + 0.0, slope > 0 ? 1.0 : -1.0};
    for (const double end : {frame.box[axis].low, frame.box[axis].high}) {
      if (std::abs(face->value - end) < step_along(frame.box[axis])) face->value = end;
    }
    level = face->outward * (Expr::variable(axis) - face->value);
  }

  void find_directions(std::vector<Expr> gradient) {
    for (int axis = 0; axis < frame.dimension; ++axis)
      step.push_back(frame.box[axis].width() * gradient[axis]);
    step = normalised(std::move(step));
    bool crosses_space = false;
    for (int axis = 0; axis < frame.dimension; ++axis) {
      step[axis] = step_along(frame.box[axis]) * step[axis];
      crosses_space = crosses_space || (frame.is_space[axis] && !gradient[axis].is(0));
    }
    for (int axis = 0; crosses_space && axis < frame.dimension; ++axis) {
      if (!frame.is_space[axis]) gradient[axis] = 0;
    }
    normal = normalised(std::move(gradient));
    if (face) normal[face->axis] = face->outward;
  }

  void measure_face() {
    Frame plane = frame;
    const auto [axis, value, outward] = face.value();
    plane.box[axis] = {value, value};
    where = frame.box[axis].contains(value) ? hold(where, site()) : Region::nowhere();
    measure = on_face.emplace(plane, where).measure();
    if (measure == 0 && cover().holds_thin_part(plane, where, {}))
      measure = on_face.emplace(plane, where, thin_fineness).measure();
    if (cover().is_whole) where = {};
  }

  void measure_surface() {
    measure = surface.emplace(frame, level, where, normal, 1).measure();
    if (measure == 0 && !where.is_everywhere() && cover().holds_thin_part(frame, where, level))
      measure = surface.emplace(frame, level, where, normal, thin_fineness).measure();
  }

  bool is_sliver() const {
    int level_axes = 0;  // a level of one variable is a plane, however it is spelt
    for (int axis = 0; axis < frame.dimension; ++axis) level_axes += level.depends_on(axis) ? 1 : 0;
    bool varies = false;
    for (int axis = 0; axis < frame.dimension; ++axis) {
      if (face ? !depends_on(where, axis) : !level.depends_on(axis) || level_axes == 1) continue;
      const auto [low, high] = std::ranges::minmax(
          landmarks.list(), {}, [&](const expr::Point& point) { return point[axis]; });
      const bool is_narrow = high[axis] - low[axis] < least_piece * frame.box[axis].width();
      if (is_narrow == face.has_value()) return is_narrow;
      varies = true;
    }
    return varies && !face;
  }

  /// Everywhere or nowhere, if the inequality is so in all the cells.
  Region settled(const Region& inequality, expr::RegionBounds& bounds) const {
    bool passes = false, fails = false;
    for (const expr::Box& cell : cover().cells) {
      const expr::Interval values = bounds.range(inequality.level, cell);
      passes = passes || values.low < 0 || values.high <= 0;
      fails = fails || !(values.high <= 0);
      if (passes && fails) return inequality;
    }
    return passes ? Region() : Region::nowhere();
  }

  Region shifted(const Expr& other, int side) const {
    std::vector<Expr> moved(frame.dimension);
    for (int axis = 0; axis < frame.dimension; ++axis)
      moved[axis] = Expr::variable(axis) + side * steps_aside * step[axis];
    return Region::not_above_zero(expr::hold(expr::replace_variables(other, moved), site()));
  }
};

Piece::Piece(const Frame& frame, const Expr& level, const Region& where) {
  const auto data = std::make_shared<Data>(Data{frame, level, where});
  data_ = data;
  std::vector<Expr> gradient(frame.dimension);
  for (int axis = 0; axis < frame.dimension; ++axis) gradient[axis] = expr::derivative(level, axis);
  if (std::ranges::all_of(gradient, &Expr::is_constant)) data->flatten(gradient);
  data->find_directions(std::move(gradient));
  data->face ? data->measure_face() : data->measure_surface();
  if (data->measure == 0) return;
  data->landmarks = sample(landmark_count, halton_sequence(std::max(1, frame.dimension - 1)));
  if (!data->is_sliver()) return;
  data->measure = 0;
  data->landmarks = {};
}

const Frame& Piece::frame() const { return data_->frame; }
const Expr& Piece::level() const { return data_->level; }
const Region& Piece::where() const { return data_->where; }
std::span<const Expr> Piece::normal() const { return data_->normal; }
const std::optional<Face>& Piece::face() const { return data_->face; }
bool Piece::is_flat() const { return data_->is_flat; }
double Piece::measure() const { return data_->measure; }
const Points& Piece::landmarks() const { return data_->landmarks; }

bool Piece::bounds_space() const {
  for (int axis = 0; axis < data_->frame.dimension; ++axis) {
    if (data_->frame.is_space[axis] && !normal()[axis].is(0)) return true;
  }
  return false;
}

expr::Box Piece::bounds() const {
  expr::Box box = data_->cover().hull;
  for (int axis = 0; axis < data_->frame.dimension; ++axis) {
    const double margin = 2 * steps_aside * step_along(data_->frame.box[axis]);
    box[axis] = {box[axis].low - margin, box[axis].high + margin};
  }
  return box;
}

bool Piece::is_near(const Piece& other) const {
  return std::ranges::equal(bounds(), other.bounds(), [](expr::Interval a, expr::Interval b) {
    return a.low <= b.high && b.low <= a.high;
  });
}

Points Piece::sample(int count, const UnitSequence& next) const {
  if (measure() == 0) return {};
  std::vector<expr::Point> points =
      data_->on_face ? data_->on_face->sample(count, next) : data_->surface->sample(count, next);
  std::vector<expr::Point> normals(points.size());
  for (int axis = 0; const std::vector<double>& component : expr::evaluate(normal(), points)) {
    for (std::size_t i = 0; i < points.size(); ++i) normals[i][axis] = component[i];
    ++axis;
  }
  return Points(std::move(points)).with_normals(std::move(normals));
}

Points Piece::sample(int count, std::uint64_t key) const {
  return sample(count, sobol_sequence(std::max(1, data_->frame.dimension - 1), key));
}

std::vector<expr::Point> Piece::stepped_off(std::span<const expr::Point> points, int side) const {
  std::vector<expr::Point> moved(points.begin(), points.end());
  for (int axis = 0; const std::vector<double>& steps : expr::evaluate(data_->step, points)) {
    for (std::size_t i = 0; i < points.size(); ++i) moved[i][axis] += side * steps[i];
    ++axis;
  }
  return moved;
}

Expr Piece::specialised(const Expr& formula) const {
  return expr::hold(expr::with_normal(formula, normal()), data_->site());
}

Region Piece::beside(const Region& region, int side) const {
  if (measure() == 0) return Region::nowhere();
  expr::RegionBounds ranges;
  Region near = ranges.within(region, bounds());
  if (near.kind != Region::Kind::level && near.parts.empty()) return near;

  const std::vector<expr::Point> inner = stepped_off(landmarks().list(), -1),
                                 outer = stepped_off(landmarks().list(), 1);
  return replace_inequalities(near, [&](const Region& each) {
    const std::vector<bool> in = contains(each, inner), out = contains(each, outer);
    if (in == out) {
      Region held = hold(each, data_->site());
      return held.kind == Region::Kind::level ? data_->settled(held, ranges) : held;
    }
    if (std::ranges::count(in, in[0]) == std::ssize(in) && std::ranges::count(out, in[0]) == 0)
      return side == 0 || (side < 0) == in[0] ? Region() : Region::nowhere();
    // The level is 0 on only a part of the piece.
    if (side != 0) return data_->shifted(each.level, side);
    return data_->shifted(each.level, -1) | data_->shifted(each.level, 1);
  });
}

Region Piece::on_edge_of(const Region& region) const {
  const Region in = beside(region, -1), out = beside(region, 1);
  if (fingerprint(in) == fingerprint(out)) return Region::nowhere();
  return (in & ~out) | (out & ~in);
}

Piece Piece::narrowed(const Region& region) const {
  const Region part = beside(region, 0);
  return part.is_everywhere() ? *this : Piece(data_->frame, level(), where() & part);
}

double measure(std::span<const Piece> pieces) {
  double sum = 0;
  for (const Piece& piece : pieces) sum += piece.measure();
  return sum;
}

}  // namespace reprise::problem
