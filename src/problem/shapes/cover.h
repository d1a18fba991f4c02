#pragma once

#include <optional>
#include <vector>

#include "reprise/problem/piece.h"

namespace reprise::problem {

/// What fewer than this part of the tries hit counts as empty. Sampling it would take too long, and
/// one lucky hit would not tell how long.
inline constexpr double least_yield = 1.0 / 1024;

/// Where the usual cells show no point of something thin, there are so many times more. That finds
/// a strip a millionth as wide as the frame, and a shell in space of about a ten-thousandth.
inline constexpr double thin_fineness = 64;

/// Cells that hold a region, or the zeros of a level within it. They are found by interval
/// arithmetic, so nothing is missed for being small. Where the box has no width, nor have they.
struct Cover {
  /// It has `fineness` times the usual number of cells.
  Cover(const Frame& frame, const expr::Region& region, const std::optional<expr::Expr>& level,
        double fineness);

  /// Whether halving a few of the cells, again and again, leads to a part that has some width. This
  /// tells a thin band from a line along which two regions touch, at far less cost than more cells.
  /// The arguments are the constructor's.
  bool holds_thin_part(const Frame& frame, const expr::Region& region,
                       const std::optional<expr::Expr>& level) const;

  std::vector<expr::Box> cells;
  expr::Box hull{};
  bool is_whole = true;  // whether the region is known to hold throughout the frame
};

/// The points of a region in a frame, of which some axes may have no width.
class Interior {
 public:
  Interior(const Frame& frame, expr::Region region, double fineness = 1);

  const Cover& cover() const { return cover_; }

  /// Over the axes that have a width; 0 if no point was found.
  double measure() const { return measure_; }

  /// The first points of a sequence that fall inside. It has a coordinate for each of those axes.
  std::vector<expr::Point> sample(int count, const UnitSequence& next) const;

 private:
  std::vector<expr::Point> tried(std::size_t count, const UnitSequence& next) const;

  int dimension_;
  expr::Region region_;
  Cover cover_;
  std::vector<expr::Box> boxes_;  // in which points are tried: the cells, or their hull
  std::vector<double> volumes_;   // of the boxes up to and with each
  double measure_ = 0;
};

/// With the usual cells or, if those show no point, with those for something thin.
Interior find_interior(const Frame& frame, const expr::Region& region);

/// The index of the rising sums at which a part of the last one falls.
std::size_t index_at(std::span<const double> sums, double part);

}  // namespace reprise::problem
