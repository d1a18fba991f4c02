#include "problem/shapes/cover.h"

#include <algorithm>
#include <array>
#include <utility>

#include "reprise/expr/region_bounds.h"

namespace reprise::problem {
namespace {

/// The cells on an edge at which halving stops, for two variables, three, and more.
constexpr std::array<double, 3> edge_cells{64, 256, 512};

/// Relative to the frame.
constexpr double least_cell_width = 1e-8;

/// Cells on the edge are fine enough when they are this part of those inside.
constexpr double small_edge = 1.0 / 16;

/// Points are tried in the hull, where they lie more evenly, if the cells fill this part of it.
constexpr double fills_hull = 1.0 / 8;

/// A measure is taken from at least so many points inside, unless that takes more tries than these.
constexpr std::size_t measuring_points = 256, tries_at_once = 1024, most_measuring_tries = 4096;

constexpr double most_tries_at_once = 1 << 16;

/// A thin part is sought from so many cells, with so many halvings of each, and down to cells of a
/// width that fits into a millionth of the frame.
constexpr std::size_t thin_search_starts = 8, thin_search_halvings = 200;
constexpr double thin_search_width = 2.5e-7;

double volume_of(const expr::Box& box, const Frame& frame) {
  double volume = 1;
  for (int axis = 0; axis < frame.dimension; ++axis) {
    if (frame.box[axis].width() > 0) volume *= box[axis].width();
  }
  return volume;
}

/// A cell, with the inequalities of the region that are not decided throughout it.
struct CoverCell {
  expr::Box box;
  expr::Region rest;
};

class Bisection {
 public:
  Bisection(const Frame& frame, const std::optional<expr::Expr>& level)
      : frame_(frame), level_(level) {}

  /// The rest is nowhere if the cell holds nothing.
  CoverCell judged(const expr::Box& box, const expr::Region& test) {
    const bool is_missed = level_ && !bounds_.range(*level_, box).contains(0);
    return {box, is_missed ? expr::Region::nowhere() : bounds_.within(test, box)};
  }

  bool varies(const expr::Region& test, int axis) const {
    return frame_.box[axis].width() > 0 &&
           (depends_on(test, axis) || (level_ && level_->depends_on(axis)));
  }

  /// Across the widest axis that matters; nothing if that is under a part of the frame.
  std::optional<std::array<CoverCell, 2>> halves(const CoverCell& cell, double least_width) {
    std::pair<double, int> widest{least_width, -1};
    for (int axis = 0; axis < frame_.dimension; ++axis) {
      if (varies(cell.rest, axis))
        widest = std::max(widest, {cell.box[axis].width() / frame_.box[axis].width(), axis});
    }
    if (widest.second < 0) return std::nullopt;
    expr::Box low = cell.box, high = cell.box;
    low[widest.second].high = high[widest.second].low = cell.box[widest.second].middle();
    return std::array{judged(low, cell.rest), judged(high, cell.rest)};
  }

 private:
  const Frame& frame_;
  const std::optional<expr::Expr>& level_;
  expr::RegionBounds bounds_;
};

}  // namespace

Cover::Cover(const Frame& frame, const expr::Region& region, const std::optional<expr::Expr>& level,
             double fineness) {
  Bisection bisection(frame, level);
  std::vector<CoverCell> open;
  double inside = 0, undecided = 0;
  const auto add = [&](CoverCell cell) {
    if (cell.rest.is_nowhere()) {
      is_whole = false;
    } else if (cell.rest.is_everywhere() && !level) {
      cells.push_back(cell.box);
      inside += volume_of(cell.box, frame);
    } else {
      undecided += volume_of(cell.box, frame);
      open.push_back(std::move(cell));
    }
  };
  int varying = 0;
  for (int axis = 0; axis < frame.dimension; ++axis)
    varying += bisection.varies(region, axis) ? 1 : 0;
  const auto enough = std::size_t(fineness * edge_cells[std::clamp(varying - 2, 0, 2)]);

  add(bisection.judged(frame.box, region));
  while (!open.empty() && open.size() < enough && undecided > small_edge * inside) {
    undecided = 0;
    for (const CoverCell& cell : std::exchange(open, {})) {
      if (auto halves = bisection.halves(cell, least_cell_width)) {
        for (CoverCell& half : *halves) add(std::move(half));
      } else {
        cells.push_back(cell.box);
        is_whole = false;
      }
    }
  }
  is_whole = is_whole && open.empty();
  for (const CoverCell& cell : open) cells.push_back(cell.box);
  if (!cells.empty()) hull = cells[0];
  for (const expr::Box& cell : cells) {
    for (int axis = 0; axis < frame.dimension; ++axis) {
      hull[axis] = {std::min(hull[axis].low, cell[axis].low),
                    std::max(hull[axis].high, cell[axis].high)};
    }
  }
}

bool Cover::holds_thin_part(const Frame& frame, const expr::Region& region,
                            const std::optional<expr::Expr>& level) const {
  Bisection bisection(frame, level);
  for (std::size_t i = 0; i < cells.size(); i += 1 + cells.size() / thin_search_starts) {
    std::vector<CoverCell> stack{bisection.judged(cells[i], region)};
    for (std::size_t step = 0; step < thin_search_halvings && !stack.empty(); ++step) {
      const CoverCell cell = std::move(stack.back());
      stack.pop_back();
      auto halves = bisection.halves(cell, thin_search_width);
      if (!halves) {
        if (step > 0 && cell.rest.is_everywhere()) return true;
        continue;
      }
      if (halves->front().rest.is_everywhere()) std::swap(halves->front(), halves->back());
      for (CoverCell& half : *halves) {
        if (!half.rest.is_nowhere()) stack.push_back(std::move(half));
      }
    }
  }
  return false;
}

Interior::Interior(const Frame& frame, expr::Region region, double fineness)
    : dimension_(frame.dimension),
      region_(std::move(region)),
      cover_(frame, region_, {}, fineness) {
  if (cover_.cells.empty()) return;
  if (cover_.is_whole) region_ = {};
  for (const expr::Box& cell : boxes_ = cover_.cells)
    volumes_.push_back((volumes_.empty() ? 0 : volumes_.back()) + volume_of(cell, frame));
  if (const double hull = volume_of(cover_.hull, frame); volumes_.back() >= fills_hull * hull) {
    boxes_ = {cover_.hull};
    volumes_ = {hull};
  }
  measure_ = volumes_.back();
  if (cover_.is_whole) return;
  const UnitSequence next = halton_sequence(dimension_);
  std::size_t tries = 0, found = 0;
  while (found < measuring_points && tries < most_measuring_tries) {
    found += tried(tries_at_once, next).size();
    tries += tries_at_once;
  }
  const double yield = double(found) / double(tries);
  measure_ *= yield < least_yield ? 0 : yield;
}

std::vector<expr::Point> Interior::tried(std::size_t count, const UnitSequence& next) const {
  std::vector<expr::Point> points(count);
  for (expr::Point& point : points) {
    expr::Point unit = next();
    const std::size_t index = index_at(volumes_, unit[0]);
    // What is left of the coordinate that chose the box is as even as it was.
    const double before = index == 0 ? 0 : volumes_[index - 1];
    unit[0] = std::clamp((unit[0] * volumes_.back() - before) / (volumes_[index] - before), 0., 1.);
    for (int axis = 0, used = 0; axis < dimension_; ++axis) {
      const expr::Interval& side = boxes_[index][axis];
      point[axis] = side.width() > 0 ? side.low + side.width() * unit[used++] : side.low;
    }
  }
  const std::vector<bool> passes = contains(region_, points);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (passes[i]) points[kept++] = points[i];
  }
  points.resize(kept);
  return points;
}

std::vector<expr::Point> Interior::sample(int count, const UnitSequence& next) const {
  std::vector<expr::Point> points;
  while (measure_ > 0 && std::ssize(points) < count) {
    const double wanted = double(count - std::ssize(points)) * volumes_.back() / measure_;
    std::ranges::copy(tried(std::size_t(std::min(std::ceil(wanted), most_tries_at_once)), next),
                      std::back_inserter(points));
  }
  points.resize(std::min<std::size_t>(points.size(), count));
  return points;
}

Interior find_interior(const Frame& frame, const expr::Region& region) {
  Interior usual(frame, region);
  return usual.measure() > 0 ? usual : Interior(frame, region, thin_fineness);
}

std::size_t index_at(std::span<const double> sums, double part) {
  return std::upper_bound(sums.begin(), sums.end() - 1, part * sums.back()) - sums.begin();
}

}  // namespace reprise::problem
