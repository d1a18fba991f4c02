#include "problem/features/subdivision.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>
#include <tuple>
#include <unordered_set>

#include "reprise/expr/enclosure.h"
#include "reprise/expr/program.h"
#include "reprise/expr/region_bounds.h"
#include "reprise/problem/features.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using expr::Roughness;

/// What a cell may hide, relative to the function's integral. It is below any tolerance that
/// rounding allows on a signal that is a millionth of its offset.
constexpr double negligible_part = 1e-13;

/// In one variable, enough for a thousand pulses. In more, no solver could use more.
constexpr std::size_t most_cells_on_a_line = 16'384, most_cells = 4096;

/// Relative to a coordinate's size: the narrowest cell, and how far inside a cell it is judged,
/// since a function may jump at its edge.
constexpr double narrowest_cell = 2e-13, inset = 1e-15;

/// A cell within so many of its widths of a singularity may owe its size to that.
constexpr double singular_reach = 16;

/// A value this many times the function's mean belongs to a peak.
constexpr double peak_over_mean = 8;

/// The combinations of more crossings than this are not worth counting.
constexpr std::size_t most_crossings = 3;

constexpr int median_points = 15;

class Subdivider {
 public:
  Subdivider(const Domain& domain, const expr::Expr& function, const Piece* piece)
      : domain_(domain),
        piece_(piece),
        function_(function),
        enclosure_(function),
        median_(median_size(expr::evaluate(
            function, (piece ? piece->landmarks() : domain.scattered(median_points)).list()))) {}

  Subdivision run(const std::vector<std::vector<double>>& breaks) {
    Subdivision result;
    std::vector<expr::Box> first(1);

    for (int axis = 0; axis < domain_.dimension(); ++axis) {
      varying_ += function_.depends_on(axis) ? 1 : 0;
      first = cut(first, axis,
                  function_.depends_on(axis) ? breaks[axis]
                                             : std::vector{domain_[axis].low, domain_[axis].high});
      if (first.size() > most_cells_on_a_line) return {{}, HUGE_VAL, middle_of(first[0])};
    }
    for (const expr::Box& box : first) add(box, -1, box);
    const std::size_t limit = first.size() + (varying_ == 1 ? most_cells_on_a_line : most_cells);
    while (!open_.empty() && open_.size() + closed_.size() < limit &&
           open_.top().hidden > negligible_part * integral()) {
      Cell cell = open_.top();
      open_.pop();
      split(std::move(cell));
    }
    for (; !open_.empty(); open_.pop()) close(open_.top());
    result.unresolved = hidden_ > 0 ? hidden_ / integral() : 0;
    result.unresolved_at = worst_place_;
    for (const Cell& cell : closed_) {
      result.cells.push_back(crowds_toward_singularity(cell) ? cell.origin : cell.box);
    }
    return result;
  }

 private:
  struct Cell {
    expr::Box box;
    expr::Enclosure::Bound bound;
    int made_for;      // the operation whose singularity had its parent split, or -1
    expr::Box origin;  // the cell at which such splits began
    double hidden;     // how much of the integral it could hide
    double integral;   // its own part of the integral of the absolute value

    bool operator<(const Cell& other) const { return hidden < other.hidden; }
  };

  struct Singularity {
    expr::Box box;
    double magnitude;
  };

  static std::vector<expr::Box> cut(const std::vector<expr::Box>& boxes, int axis,
                                    const std::vector<double>& breaks) {
    std::vector<expr::Box> parts;
    for (const expr::Box& box : boxes) {
      for (std::size_t i = 1; i < breaks.size(); ++i)
        parts.emplace_back(box)[axis] = {breaks[i - 1], breaks[i]};
    }
    return parts;
  }

  static expr::Point middle_of(const expr::Box& box) {
    expr::Point point;
    std::ranges::transform(box, point.begin(), &expr::Interval::middle);
    return point;
  }

  /// Of the absolute value, as far as it is known.
  double integral() const { return std::max(integral_, median_); }

  /// About the part of the domain, or of the piece, that lies in a cell. It is 0 if none does.
  double part_in(const expr::Box& box) {
    if (!piece_)
      return bounds_.within(domain_.test(), box).is_nowhere() ? 0 : volume_fraction(domain_, box);
    if (!may_meet(*piece_, box, bounds_)) return 0;
    double across = 0;
    for (int axis = 0; axis < domain_.dimension(); ++axis) {
      if (piece_->level().depends_on(axis))
        across = std::max(across, box[axis].width() / domain_[axis].width());
    }
    return volume_fraction(domain_, box) / across;
  }

  void add(const expr::Box& box, int made_for, const expr::Box& origin) {
    const double volume = part_in(box);
    if (volume == 0) return;
    expr::Box inner = box;
    for (expr::Interval& side : inner) {
      const double margin = std::min(inset * side.magnitude(), side.width() / 4);
      side = {side.low + (side.low == 0 ? 1e-300 : margin),
              side.high - (side.high == 0 ? 1e-300 : margin)};
    }
    // A solver's own refinement cannot be relied on to find a narrow cell, so that is resolved
    // here, where it is cheap.
    Cell cell{box, enclosure_.on(inner, varying_ == 1 && volume < narrow_cell), made_for, origin, 0,
              0};
    cell.hidden = cell.bound.rough * volume;
    // A rough cell's middle may lie on a peak, so it counts only what it surely holds.
    const double size =
        cell.hidden > 0 ? cell.bound.range.mignitude() : std::abs(cell.bound.centre);
    if (std::isfinite(size)) cell.integral = std::min(size * volume, most_of_a_pole(cell));
    integral_ += cell.integral;
    branches_.insert(cell.bound.branch);
    if (cell.hidden > 0) return open_.push(std::move(cell));
    closed_.push_back(std::move(cell));
  }

  /// A pole's integral would make all else look negligible, so each of its cells adds only a
  /// little.
  double most_of_a_pole(const Cell& cell) const {
    return cell.made_for >= 0 && integral() > 0 ? integral() / peak_over_mean : HUGE_VAL;
  }

  /// Whether only simple kinks or jumps cross the cell, and each smooth branch between them is
  /// known.
  bool is_in_plain_view(const Cell& cell) const {
    const std::vector<std::uint64_t>& crossings = cell.bound.crossings;
    if (crossings.empty() || crossings.size() > most_crossings) return false;
    for (unsigned crossed = 1; crossed < 1U << crossings.size(); ++crossed) {
      std::uint64_t branch = cell.bound.branch;
      for (std::size_t i = 0; i < crossings.size(); ++i)
        branch += (crossed >> i & 1U) * crossings[i];
      if (!branches_.contains(branch)) return false;
    }
    return true;
  }

  double relative_width(const expr::Box& box, int axis) const {
    return box[axis].width() / std::max(domain_[axis].width(), box[axis].magnitude());
  }

  int axis_to_split(const Cell& cell) const {
    const auto merit = [&](int axis) {
      return std::tuple(function_.depends_on(axis), cell.bound.steepness[axis],
                        relative_width(cell.box, axis));
    };
    int best = 0;
    for (int axis = 1; axis < domain_.dimension(); ++axis)
      best = merit(axis) > merit(best) ? axis : best;
    return best;
  }

  void split(Cell cell) {
    const int axis = axis_to_split(cell);
    if (is_in_plain_view(cell)) return close(std::move(cell));
    if (relative_width(cell.box, axis) < narrowest_cell) {
      // A true pole has tails at every scale, so it hides nothing.
      if (cell.bound.roughness == Roughness::singularity || std::isinf(cell.hidden))
        cell.hidden = 0;
      return close(std::move(cell));
    }
    integral_ -= cell.integral;
    const expr::Interval side = cell.box[axis];
    const bool is_singular = cell.bound.roughness != Roughness::scale;
    for (const expr::Box& half : cut({cell.box}, axis, {side.low, side.middle(), side.high})) {
      add(half, is_singular ? cell.bound.operation : -1, is_singular ? cell.origin : half);
    }
  }

  /// Of a cell that is still rough.
  void close(Cell cell) {
    if (!is_in_plain_view(cell)) {
      hidden_ += cell.hidden;
      if (cell.hidden > worst_)
        std::tie(worst_, worst_place_) = std::pair(cell.hidden, middle_of(cell.box));
      for (const int operation : cell.bound.singular)
        singular_[operation].push_back({cell.box, cell.bound.range.magnitude()});
    }
    closed_.push_back(std::move(cell));
  }

  bool crowds_toward_singularity(const Cell& cell) const {
    const auto found = singular_.find(cell.made_for);
    if (found == singular_.end()) return false;
    return std::ranges::any_of(found->second, [&](const Singularity& singular) {
      // A peak that stands above its singular edge is a feature of its own.
      if (std::abs(cell.bound.centre) > std::max(singular.magnitude, peak_over_mean * integral()))
        return false;
      for (int axis = 0; axis < domain_.dimension(); ++axis) {
        const expr::Interval &own = cell.box[axis], &other = singular.box[axis];
        const double gap = std::max(own.low - other.high, other.low - own.high);
        if (gap > singular_reach * own.width()) return false;
      }
      return singular_reach * volume_fraction(domain_, cell.box) >=
             volume_fraction(domain_, singular.box);
    });
  }

  const Domain& domain_;
  const Piece* piece_;
  expr::Expr function_;
  expr::Enclosure enclosure_;
  expr::RegionBounds bounds_;
  double median_;
  int varying_ = 0;  // how many variables it depends on
  std::priority_queue<Cell> open_;
  std::vector<Cell> closed_;
  std::unordered_set<std::uint64_t> branches_;
  std::map<int, std::vector<Singularity>> singular_;  // the cells in which an operation stays rough
  double integral_ = 0, hidden_ = 0, worst_ = 0;
  expr::Point worst_place_{};
};

}  // namespace

bool may_meet(const Piece& piece, const expr::Box& cell, expr::RegionBounds& bounds) {
  return bounds.range(piece.level(), cell).contains(0) &&
         !bounds.within(piece.where(), cell).is_nowhere();
}

Subdivision subdivide(const Domain& domain, const expr::Expr& function,
                      const std::vector<std::vector<double>>& breaks, const Piece* piece) {
  return Subdivider(domain, function, piece).run(breaks);
}

}  // namespace reprise::problem
