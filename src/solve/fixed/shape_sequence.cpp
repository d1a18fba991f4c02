#include "solve/fixed/shape_sequence.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "reprise/problem/inverse.h"
#include "solve/shapes/singular_terms.h"

namespace reprise::solve {
namespace {

using network::Activation;
using std::size_t;

// These constants are empirical. Those of the estimate are borne out by the problems of
// tests/benchmarks/solve_shapes.py.

/// The error is at least this multiple of the conditions' residual, all of which becomes error.
constexpr double error_per_condition_residual = 3;

/// From one level to the next the kind of error changes, so it follows the residual less closely.
constexpr double shape_caution = 3;

/// A level that gains less than the first multiplies the sequence's cost by the second.
constexpr double least_shape_gain = 1.7, stalled_cost = 3;

/// The factor on the units from level to level, which is more for a tree of few units, and the
/// powers of it that are tried for the time.
constexpr double shape_growth = 1.6, small_tree_growth = 2.5, small_tree = 300;
constexpr std::array growth_powers{1.0, 0.6, 0.3};

/// Units that gain this much in a level need no singular terms yet.
constexpr double gain_without_terms = 30;

/// A singularity gets richer, and a cell is split, only if its squared residual is at least this
/// part of the largest.
constexpr double least_singular_share = 0.03, least_cell_share = 1e-3;

/// Added columns at one level: at least so many, or this part of those there are.
constexpr double least_added_columns = 400, added_column_part = 0.8;

/// The residual near a singularity that is getting richer counts so much toward splitting a cell.
constexpr double excused_share = 0.05;

/// The operations that compiling a singular term takes as long as.
constexpr double work_per_singular_term = 1e7;

/// Gauss-Newton steps that a level is expected to take, if the last took more.
constexpr double most_expected_steps = 4;

/// Cost factors: of multiquadrics in space, and of either kind on a box whose conditions agree at
/// its corners.
constexpr double space_tree_cost = 10, smooth_box_cost = 30;

double step_work(const ShapeLayout& layout) {
  return LeastSquares::step_work(layout.rows(), layout.columns());
}

double compiling_work(const ShapeLayout& layout) {
  return work_per_singular_term * layout.singular_columns();
}

/// The singularity whose reach a point is deepest in, if any.
std::optional<size_t> owner_of(const Outline& outline, const ShapeLayout& layout,
                               const expr::Point& point) {
  std::optional<size_t> owner;
  double least = 1;
  for (size_t i = 0; i < outline.singularities.size(); ++i) {
    const Singularity& singularity = outline.singularities[i];
    const double depth = outline.distance(point, singularity.at) / layout.reach(singularity);
    if (depth < least) std::tie(least, owner) = std::pair(depth, i);
  }
  return owner;
}

}  // namespace

ShapeSequence::ShapeSequence(Task& task, LevelFitter& fitter,
                             std::shared_ptr<const Outline> outline, Activation activation,
                             double cost)
    : task_(task),
      fitter_(fitter),
      outline_(std::move(outline)),
      has_tree_(activation == Activation::multiquadric),
      least_cost_(cost) {
  cost_factor = cost;
}

double ShapeSequence::next_work() const {
  return last_work_ * (levels == 0 ? 1 : std::pow(shape_growth, 3));
}

ShapeLayout ShapeSequence::first_layout() const {
  return {*outline_, task_.features.cells, Layout(Activation::sin, task_.problem.dimension()),
          has_tree_ ? std::optional(ShapeLayout::first_tree(*outline_, task_.features.cells))
                    : std::nullopt,
          std::vector<int>(outline_->singularities.size())};
}

/// A point counts for all that have it within reach, since the sides share their corners.
std::vector<double> ShapeSequence::squares_by_singularity() const {
  std::vector<double> sums;
  for (const Singularity& singularity : outline_->singularities) {
    double& sum = sums.emplace_back();
    for (const auto& [point, square] : diagnosis_.squares) {
      if (outline_->distance(point, singularity.at) < layout_->reach(singularity)) sum += square;
    }
  }
  return sums;
}

CellTree ShapeSequence::refined_tree(double growth, const std::vector<int>& richness) const {
  CellTree tree = *layout_->tree();
  std::map<CellTree::Cell, double> sums;
  for (const auto& [point, square] : diagnosis_.squares) {
    const std::optional<size_t> owner = owner_of(*outline_, *layout_, point);
    const bool is_excused = owner && richness[*owner] > layout_->richness()[*owner];
    sums[tree.leaf_at(point)] += (is_excused ? excused_share : 1) * square;
  }
  std::vector<std::pair<CellTree::Cell, double>> worst(sums.begin(), sums.end());
  std::ranges::stable_sort(worst, std::greater(), &decltype(worst)::value_type::second);
  const double most = static_cast<double>(tree.leaves().size()) + (growth - 1) * layout_->units();
  for (const auto& [cell, sum] : worst) {
    if (static_cast<double>(tree.leaves().size()) >= most ||
        sum < least_cell_share * worst[0].second) {
      break;
    }
    tree.split(cell);
  }
  return tree;
}

ShapeLayout ShapeSequence::grown(double growth) const {
  std::vector<int> richness = layout_->richness();
  const std::vector<double> sums = squares_by_singularity();
  std::vector<size_t> order(sums.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return sums[i]; });
  const bool has_terms = std::ranges::any_of(richness, [](int each) { return each > 0; });
  double room = std::max(least_added_columns, added_column_part * layout_->columns()) *
                std::min(1.0, (growth - 1) / (shape_growth - 1));
  for (const size_t i : order) {
    if (!has_terms && (levels == 1 ? !has_tree_ : gain > gain_without_terms)) break;
    if (is_inverse(task_.problem)) break;  // whose fit has no columns for such terms
    if (room < 0 || !(sums[i] > least_singular_share * sums[order[0]])) break;
    if (richness[i] == most_richness) continue;
    const auto count = [&] {
      return static_cast<double>(
          singular_terms(*outline_, outline_->singularities[i], richness[i], 0).size() *
          task_.problem.unknowns.size());
    };
    room += count();
    ++richness[i];
    room -= count();
  }
  if (has_tree_) {
    return {*outline_, task_.features.cells, layout_->sines(), refined_tree(growth, richness),
            richness};
  }
  return {*outline_, task_.features.cells, layout_->sines().grown(growth, diagnosis_.anisotropy),
          std::nullopt, richness};
}

/// As planned, or as far as time and memory allow. False if that is too little.
bool ShapeSequence::widen() {
  if (levels == 0) {
    layout_ = std::make_shared<const ShapeLayout>(first_layout());
    return true;
  }
  const double growth =
      has_tree_ && layout_->units() < small_tree ? small_tree_growth : shape_growth;
  return std::ranges::any_of(growth_powers, [&](double power) {
    auto next = std::make_shared<const ShapeLayout>(grown(std::pow(growth, power)));
    if (next->columns() <= layout_->columns() || next->columns() > most_weights ||
        last_steps_ * (step_work(*next) + compiling_work(*next)) > task_.budget.affordable()) {
      return false;
    }
    layout_ = std::move(next);
    return true;
  });
}

std::optional<Fit> ShapeSequence::fit_next() {
  if (!widen()) return std::nullopt;
  Layout layout = layout_->sines();
  layout.on_shape = layout_;
  Level level = fitter_.solve(task_.penalty, layout, last_work_ < cheap_level);
  task_.budget.count(compiling_work(*layout_));
  last_work_ = level.work + compiling_work(*layout_);
  if (!task_.is_linear)
    last_steps_ = std::clamp(level.work / step_work(*layout_), 1.0, most_expected_steps);
  const double residual = level.attempt.residual;
  gain = levels == 0 ? 1 : diagnosis_.residual / residual;
  const bool has_stalled = levels > 1 && gain < least_shape_gain;
  cost_factor =
      has_stalled ? stalled_cost * cost_factor : std::max(least_cost_, cost_factor / stalled_cost);
  diagnosis_ = std::move(level.diagnosis);
  Fit fit{std::move(level.attempt), level.converged,
          task_.features.unresolved + error_per_condition_residual * diagnosis_.condition_residual};
  fit.caution = shape_caution;
  fit.samples = layout_->sines().unit_coordinates(task_.problem.domain);
  return fit;
}

std::vector<ShapeSequence> make_shape_sequences(Task& task, LevelFitter& fitter) {
  const int dimension = task.problem.dimension();
  if (task.suits_boxes && (dimension != 2 || task.time)) return {};
  const auto outline = std::make_shared<const Outline>(task.problem);
  const double cost = task.may_be_singular_at_corners() ? 1 : smooth_box_cost;
  std::vector<ShapeSequence> sequences;
  sequences.emplace_back(task, fitter, outline, Activation::sin, cost);
  if (dimension <= CellTree::most_variables) {
    sequences.emplace_back(task, fitter, outline, Activation::multiquadric,
                           cost * (dimension < 3 ? 1 : space_tree_cost));
  }
  return sequences;
}

}  // namespace reprise::solve
