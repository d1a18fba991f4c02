#include "solve/fixed/shape_layout.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/region_bounds.h"
#include "reprise/problem/features.h"
#include "solve/shapes/singular_terms.h"

namespace reprise::solve {
namespace {

using expr::Point;
using std::size_t;

// These constants are empirical.

/// A multiquadric's width, and the size of the box about it that must reach its side, in cells.
constexpr double multiquadric_width = 8, ghost_box = 3;

/// The first cells across the domain in one to three variables. They are square in space, unless
/// the domain is more than `most_aspect` times as long as wide.
constexpr std::array first_cells{12, 5, 3};
constexpr double most_aspect = 8;

/// Splitting toward narrow features of the data looks at so many of their cells, and ends at so
/// many leaves.
constexpr size_t most_spotted_cells = 100, most_first_leaves = 800;

Point radii_of(const Outline& outline) {
  Point radii{};
  for (int axis = 0; axis < outline.problem.dimension(); ++axis) {
    const double width = outline.problem.domain[axis].width();
    const bool is_space = std::ranges::binary_search(outline.space, axis);
    radii[axis] = (is_space ? std::max(outline.length, width / most_aspect) : width) / 2;
  }
  return radii;
}

/// Cubes as small as the narrow cells are thin, where those meet the boundary.
std::vector<expr::Box> narrow_spots(const Outline& outline, std::span<const expr::Box> narrow) {
  const problem::Domain& domain = outline.problem.domain;
  const Point radii = radii_of(outline);
  std::vector<expr::Box> spots;
  for (size_t i = 0; i < narrow.size(); i += 1 + narrow.size() / most_spotted_cells) {
    double thinness = HUGE_VAL;
    for (int axis = 0; axis < domain.dimension(); ++axis)
      thinness = std::min(thinness, narrow[i][axis].width() / radii[axis]);
    Patch patch{narrow[i], 0, {}};
    patch.along.fill(1);
    for (const problem::Piece& piece : outline.boundary) {
      const problem::Points on_piece = points_on(domain, piece, {&patch, 1}, 0, 0);
      for (const Point& point : on_piece.list()) {
        expr::Box& spot = spots.emplace_back();
        for (int axis = 0; axis < domain.dimension(); ++axis) {
          const double half = thinness * radii[axis] / 2;
          spot[axis] = {point[axis] - half, point[axis] + half};
        }
      }
    }
  }
  return spots;
}

/// Whether a condition gives the unknown at that very point, as p(0, 0) = 0 does. A singular term
/// would meet it without fixing the constant that it is there for.
bool is_pinned(const Outline& outline, const Singularity& singularity, int unknown) {
  const auto is_there = [&](const expr::Field& field) {
    return field.unknown == unknown &&
           std::ranges::all_of(outline.space,
                               [&](int axis) { return field.site[axis].has_value(); }) &&
           outline.distance(problem::held(singularity.at, field.site), singularity.at) <
               probe_distance * outline.length;
  };
  return std::ranges::any_of(outline.problem.conditions, [&](const problem::Condition& condition) {
    return std::ranges::any_of(expr::fields(condition.formula), is_there);
  });
}

}  // namespace

CellTree ShapeLayout::first_tree(const Outline& outline, std::span<const expr::Box> narrow) {
  const int dimension = outline.problem.dimension();
  Point widths = radii_of(outline);
  for (double& width : widths) width *= 2.0 / first_cells.at(dimension - 1);
  CellTree tree(dimension, outline.problem.domain.frame().box, widths, 1);
  // A pulse that the units cannot follow spoils the fit everywhere, so the residual would not lead
  // to it. Each pass halves the leaves that are too wide.
  const std::vector<expr::Box> spots = narrow_spots(outline, narrow);
  for (size_t before = 0; before < tree.leaves().size();) {
    before = tree.leaves().size();
    CellTree finer = tree;
    for (const expr::Box& spot : spots) {
      const CellTree::Cell leaf = tree.leaf_at(middle_of(spot));
      if (tree.box_of(leaf)[0].width() > spot[0].width()) finer.split(leaf);
    }
    if (finer.leaves().size() <= most_first_leaves) tree = std::move(finer);
  }
  return tree;
}

ShapeLayout::ShapeLayout(const Outline& outline, std::span<const expr::Box> narrow, Layout sines,
                         std::optional<CellTree> tree, std::vector<int> richness)
    : outline_(&outline),
      narrow_(narrow),
      sines_(std::move(sines)),
      tree_(std::move(tree)),
      richness_(std::move(richness)),
      radii_(radii_of(outline)) {
  tree_ ? place_multiquadrics() : place_sines();
  for (size_t i = 0; i < richness_.size(); ++i) {
    const Singularity& singularity = outline.singularities[i];
    for (int k = 0; k < std::ssize(outline.problem.unknowns) && richness_[i] > 0; ++k) {
      if (is_pinned(outline, singularity, k)) continue;
      added_.push_back(
          {k, singularity.side, singular_terms(outline, singularity, richness_[i], k)});
    }
  }
  lay_patches();
}

ShapeLayout ShapeLayout::for_testing() const {
  ShapeLayout test = *this;
  test.is_test_ = true;
  test.lay_patches();
  return test;
}

void ShapeLayout::place_sines() {
  const Point centre = middle_of(outline_->problem.domain.frame().box);
  // In many variables the degree is low, and lower frequencies come nearer to polynomials.
  const double narrowing = std::min(1.0, 2.0 / sines_.dimension);
  const std::vector<Unit> on_cube = hidden_units_of(sines_);
  for (const expr::Box& bounds : outline_->bounds) {
    units_by_side_.push_back({units_.size(), on_cube.size()});
    for (Unit unit : on_cube) {
      for (int axis = 0; axis < sines_.dimension; ++axis) {
        const double slope = narrowing * unit.slopes[axis] * 2 / bounds[axis].width();
        unit.bias += slope * (centre[axis] - bounds[axis].middle());
        unit.slopes[axis] = slope * radii_[axis];
      }
      units_.push_back(unit);
    }
  }
}

/// A radial unit's slopes are its centre, and its bias is its width.
void ShapeLayout::place_multiquadrics() {
  const problem::Domain& domain = outline_->problem.domain;
  const Point centre = middle_of(domain.frame().box);
  expr::RegionBounds bounds;
  const auto reaches = [&](const problem::Domain& side, const expr::Box& box) {
    const std::optional<expr::Box> part = clipped(domain, box);
    return part && !bounds.within(side.test(), *part).is_nowhere();
  };
  for (const problem::Domain& side : outline_->sides) {
    const size_t first = units_.size();
    for (const CellTree::Cell& cell : tree_->leaves()) {
      if (!reaches(side, tree_->box_of(cell, ghost_box))) continue;
      const expr::Box box = tree_->box_of(cell);
      Unit& unit = units_.emplace_back(Unit{{}, multiquadric_width * box[0].width() / radii_[0]});
      for (int axis = 0; axis < domain.dimension(); ++axis)
        unit.slopes[axis] = (box[axis].middle() - centre[axis]) / radii_[axis];
    }
    units_by_side_.push_back({first, units_.size() - first});
  }
  double volume = 0;
  for (const CellTree::Cell& cell : tree_->leaves()) {
    if (!reaches(domain, tree_->box_of(cell))) continue;
    inner_leaves_.push_back(cell);
    volume += volume_fraction(domain, tree_->box_of(cell));
  }
  for (double coarser = 0; const CellTree::Cell& cell : inner_leaves_) {
    usual_level_ = cell.level;
    coarser += volume_fraction(domain, tree_->box_of(cell));
    if (coarser >= volume / 2) break;
  }
}

double ShapeLayout::columns() const {
  return static_cast<double>(units_.size() * outline_->problem.unknowns.size()) +
         singular_columns();
}

double ShapeLayout::singular_columns() const {
  double count = 0;
  for (const AddedTerms& added : added_) count += static_cast<double>(added.formulas.size());
  return count;
}

Network ShapeLayout::network(train::Model model) const {
  for (int axis = 0; axis < model.problem.dimension(); ++axis) {
    const problem::Axis& range = model.problem.domain[axis];
    model.scales.centre[axis] = expr::Interval{range.low, range.high}.middle();
    model.scales.radius[axis] = radii_[axis];
  }
  return network_of(units_, tree_ ? network::Activation::multiquadric : network::Activation::sin,
                    std::move(model));
}

Enrichment ShapeLayout::enrichment(const train::Model& model) const {
  std::vector<optim::Block> weights;
  for (const optim::Block& side : units_by_side_) {
    for (size_t k = 0; k < model.problem.unknowns.size(); ++k) {
      weights.push_back(
          {model.shape.output_layer().row(weights.size()).first + side.first, side.count});
    }
  }
  return {model, std::move(weights), added_};
}

}  // namespace reprise::solve
