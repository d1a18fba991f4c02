#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "reprise/expr/interval.h"
#include "reprise/expr/region.h"
#include "reprise/problem/points.h"
#include "reprise/problem/sequence.h"

namespace reprise::problem {

/// The box in which a shape lies, and which of its variables measure space.
struct Frame {
  expr::Box box{};
  int dimension = 0;

  /// All but a variable named t, and any that no equation differentiates. Normals have components
  /// along these alone, so that of a moving boundary is the normal at that instant.
  std::array<bool, expr::max_variables> is_space{};
};

/// A plane on which one variable is constant.
struct Face {
  int axis;
  double value;
  double outward;  // 1 or -1
};

/// A smooth piece of a boundary: the points of the frame where `level` is 0 and `where` holds.
/// It need not be connected. Immutable, and cheap to copy.
class Piece {
 public:
  Piece(const Frame& frame, const expr::Expr& level, const expr::Region& where);

  const Frame& frame() const;

  /// Negative on the domain's side. It is a distance if the piece is flat. Away from the piece it
  /// may have other zeros, also inside the domain, and need not be smooth or finite.
  const expr::Expr& level() const;

  /// Everywhere, if the piece is all of the level's zeros in the frame.
  const expr::Region& where() const;

  /// The outward unit normal, as a formula for each variable; see expr::with_normal.
  std::span<const expr::Expr> normal() const;

  const std::optional<Face>& face() const;
  bool is_flat() const;

  /// Whether its normal points along space, as that of an end of time does not.
  bool bounds_space() const;

  /// Its length, area or volume, times any duration, to about a percent; 0 if it is empty.
  double measure() const;

  /// A box that holds it, with little to spare.
  expr::Box bounds() const;
  bool is_near(const Piece& other) const;  // whether their bounds overlap

  /// The part of it that lies in a region. A level that is 0 all over the piece passes.
  Piece narrowed(const expr::Region& region) const;

  /// The part of it from which a step outwards (1) or inwards (-1) leads into the
  /// region, or which lies in it already (0).
  expr::Region beside(const expr::Region& region, int side) const;

  /// The part of it that has the region on just one side.
  expr::Region on_edge_of(const expr::Region& region) const;

  /// Evenly spread points with their normals. The sequence has one dimension less than the frame,
  /// but at least one.
  Points sample(int count, const UnitSequence& next) const;

  /// The same from Sobol's sequence. Another key gives other points.
  Points sample(int count, std::uint64_t key) const;

  /// Points of the piece, each moved outwards (1) or inwards (-1) by a billionth of the frame.
  std::vector<expr::Point> stepped_off(std::span<const expr::Point> points, int side) const;

  /// The formula with the piece's normal put in and, on a face, with that variable held.
  expr::Expr specialised(const expr::Expr& formula) const;

  /// A few points, the same on every call.
  const Points& landmarks() const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

double measure(std::span<const Piece> pieces);

}  // namespace reprise::problem
