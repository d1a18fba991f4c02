// The points of a ShapeLayout, and their weights.
#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/problem/features.h"
#include "solve/fixed/shape_layout.h"
#include "solve/shapes/singular_terms.h"

namespace reprise::solve {
namespace {

using expr::Point;
using problem::Points;
using std::size_t;

// These constants are empirical.

/// A patch's points: inside, and along each axis on a boundary. Those of a cell come first.
constexpr int cell_inner = 4, cell_along = 3, corner_inner = 8, corner_along = 5;

/// Patches shrink toward a corner by the first factor, to the second part of its reach. Around a
/// pole they grow by the third. Those wider than `outer_patches` of the reach get more points.
constexpr double corner_shrink = 2.5, corner_depth = 1e-6, pole_spread = 1.8;
constexpr double outer_patches = 0.01;

/// A corner's reach, relative to the outline's length, and a large pole's, relative to its radius.
constexpr double corner_reach = 0.125, pole_reach = 2;

/// A cell's residuals count by its fineness to this power. With 0 a corner would take all the
/// effort, and from a third on, a wrong singular solution could pass for right.
constexpr double fineness_power = 0.25;

/// Scattered points for each unit: inside for sines and for multiquadrics, and on a face in the
/// plane and in more variables. So many are added.
constexpr double sine_inside = 2.4, cell_inside = 0.3, on_edge = 4, on_face = 2, added_points = 24;

/// A small side or piece counts as this part of a whole one.
constexpr double least_even_share = 0.1;

constexpr size_t most_narrow_patches = 600;

Points evenly_weighted(Points points, double share) {
  std::vector<double> weights(points.size(), std::sqrt(std::max(share, least_even_share) /
                                                       static_cast<double>(points.size())));
  return std::move(points).with_weights(std::move(weights));
}

}  // namespace

double ShapeLayout::reach(const Singularity& singularity) const {
  return std::max(corner_reach * outline_->length, pole_reach * singularity.radius);
}

double ShapeLayout::fineness(const Point& point) const {
  double least = tree_ ? std::ldexp(1.0, usual_level_ - tree_->leaf_at(point).level) : 1;
  for (const Singularity& singularity : outline_->singularities) {
    const double distance = std::max(outline_->distance(point, singularity.at), singularity.radius);
    least = std::min(least, distance / (corner_reach * outline_->length));
  }
  return std::min(least, 1.0);
}

void ShapeLayout::add_patches_around(const Singularity& singularity, int richness) {
  const problem::Domain& domain = outline_->problem.domain;
  const double usual = corner_reach * outline_->length;
  const auto add = [&](double half_width, int inner, int along) {
    Patch patch{domain.frame().box, inner, {}, std::min(1.0, half_width / usual)};
    patch.along.fill(time_degree(richness) + 3);
    if (domain.size() > outline_->space.size()) patch.inner *= patch.along[0];
    for (const int axis : outline_->space) {
      patch.box[axis] = {singularity.at[axis] - half_width, singularity.at[axis] + half_width};
      patch.along[axis] = along;
    }
    patches_.push_back(patch);
  };
  if (singularity.is_corner()) {
    // The higher powers are left only in the outer patches.
    for (double half = 2 * usual; half > corner_depth * usual; half /= corner_shrink) {
      const int density = 1 + (half > outer_patches * usual ? richness : richness / 3);
      add(half, corner_inner * density, corner_along + density - 1);
    }
    return;
  }
  // Further out, only the lowest degrees are left.
  const int degree = multipole_degree(*outline_, richness);
  for (double half = 1.3 * singularity.radius, part = 1; part == 1 || half < 3 * usual;
       half *= pole_spread, part = std::max(0.3, part / 2)) {
    const double around = std::pow(part * degree + 2, outline_->space.size() - 1);
    add(half, static_cast<int>(8 * around), static_cast<int>(part * degree) + 4);
  }
}

void ShapeLayout::lay_patches() {
  const problem::Domain& domain = outline_->problem.domain;
  patches_.clear();
  const auto add = [&](const expr::Box& box, int inner, int along) {
    if (const std::optional<expr::Box> part = clipped(domain, box)) {
      Patch& patch = patches_.emplace_back(Patch{*part, inner, {}, 1});
      patch.along.fill(along);
      if (tree_) {
        const int level = tree_->leaf_at(middle_of(*part)).level;
        patch.fineness = std::ldexp(1.0, std::min(0, usual_level_ - level));
      }
    }
  };
  for (const CellTree::Cell& cell : inner_leaves_)
    add(tree_->box_of(cell), cell_inner, domain.dimension() < 3 ? cell_along : 2);
  const size_t stride = 1 + narrow_.size() / most_narrow_patches;
  for (size_t i = 0; i < narrow_.size(); i += is_test_ ? 1 : stride)
    add(narrow_[i], (is_test_ ? 3 : 1) * cell_inner, domain.dimension() < 4 ? cell_along : 1);
  for (size_t i = 0; i < richness_.size(); ++i) {
    if (is_test_ || richness_[i] > 0) add_patches_around(outline_->singularities[i], richness_[i]);
  }
}

double ShapeLayout::rows() const {
  const problem::Problem& problem = outline_->problem;
  size_t count = sample(problem::BoundaryPart{}).size() * problem.equations.size();
  for (const problem::Condition& condition : problem.conditions)
    count += sample(condition.part).size();
  for (const problem::InterfaceCondition& condition : problem.interfaces.conditions)
    count += sample(condition.piece).size();
  return static_cast<double>(count);
}

/// The scattered points of a face of the bounding box.
double ShapeLayout::face_count() const {
  const int dimension = sines_.dimension;
  if (tree_ || dimension == 1) return 0;
  double most = 0;
  for (int axis = 0; axis < dimension; ++axis) {
    expr::Site face;
    face[axis] = 0;
    most = std::max(most, sines_.degrees_of_freedom(face));
  }
  // In many variables, the faces share most of their functions.
  return most * (dimension == 2 ? on_edge : on_face * std::min(1.0, 3.0 / dimension));
}

Points ShapeLayout::sample(const problem::Piece& piece) const {
  const problem::Domain& domain = outline_->problem.domain;
  const int dimension = domain.dimension();
  const std::uint64_t key = is_test_ ? 1 : 0;
  double face = 1;
  for (const problem::Axis& axis : domain) face *= axis.width();
  face /= piece.face() ? domain[piece.face()->axis].width() : outline_->length;
  const double share = std::min(piece.measure() / face, 2.0 * dimension);
  // A curved piece or an interface may be small, and still hold all of a side's detail.
  const bool is_plain = piece.face() && outline_->sides.size() == 1;
  const double count =
      dimension == 1 ? 2 : added_points + face_count() * std::max(share, is_plain ? 0.3 : 1);
  Points points = evenly_weighted(piece.sample(static_cast<int>(count), key),
                                  std::min(share, 1.0) / (tree_ ? 4 : 1));
  if (dimension > 1) points.append(points_on(domain, piece, patches_, fineness_power - 0.5, key));
  return points;
}

Points ShapeLayout::sample(const problem::BoundaryPart& part) const {
  const problem::Domain& domain = outline_->problem.domain;
  const std::uint64_t key = is_test_ ? 1 : 0;
  Points points;
  for (const problem::Piece& piece : outline_->pieces_of(part)) points.append(sample(piece));
  if (points.size() > 0) return points;
  if (part.codimension() > 0) {
    const int free = domain.dimension() - part.codimension();
    const double count = added_points + (tree_ ? units() / 4.0 : face_count());
    return evenly_weighted(domain.sample(part, free == 0 ? 1 : static_cast<int>(count),
                                         problem::sobol_sequence(std::max(1, free), key)),
                           1);
  }
  for (size_t side = 0; side < outline_->sides.size(); ++side) {
    const problem::Domain& inside = outline_->sides[side];
    const double count = added_points + static_cast<double>(units_by_side_[side].count) *
                                            (tree_ ? cell_inside : sine_inside);
    points.append(
        evenly_weighted(inside.sample({}, static_cast<int>(count),
                                      problem::sobol_sequence(domain.dimension(), key + 2)),
                        inside.filled() / (tree_ ? 4 : 1)));
  }
  points.append(
      points_inside(domain, patches_, fineness_power - std::min(domain.dimension(), 2) / 2.0, key));
  return points;
}

Points ShapeLayout::weighted(Points points, int order, std::optional<int> side) const {
  if (order == 0) return points;
  const problem::Interfaces& interfaces = outline_->problem.interfaces;
  const std::vector<int> sides = interfaces.sides_of(points.list());
  std::vector<double> weights(points.weights().begin(), points.weights().end());
  for (size_t i = 0; i < weights.size(); ++i) {
    weights[i] *= std::pow(fineness(points[i]), order);
    // What a good conductor leaves over, its poor neighbour may have to carry away.
    if (!interfaces.sides.empty())
      weights[i] *= std::sqrt(interfaces.sides[side.value_or(sides[i])].contrast);
  }
  return std::move(points).with_weights(std::move(weights));
}

}  // namespace reprise::solve
