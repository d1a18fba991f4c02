#include "problem/shapes/outline.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/enclosure.h"
#include "reprise/expr/extremum.h"
#include "reprise/expr/subformulas.h"
#include "reprise/problem/kinks.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Op;
using expr::Region;

/// A level of the same sign that has a slope at its zeros, which an odd power has not.
Expr without_odd_power(const Expr& level) {
  if (level.op() == Op::negate) return -without_odd_power(level.left());
  const bool is_odd = level.op() == Op::power && level.right().is_constant() &&
                      std::fmod(level.right().value(), 2) == 1;
  return is_odd ? without_odd_power(level.left()) : level;
}

/// Where left <= right. A min or max that is a whole side becomes `or` or `and`, so that one of
/// many terms does not take a branch for each order of them.
Region at_most(const Expr& left, const Expr& right) {
  if (left.op() == Op::negate && right.is(0)) return ~at_most(left.left(), right);
  if (left.op() == Op::subtract && right.is(0)) {
    if (as_extremum(left.left()) || as_extremum(left.right()))
      return at_most(left.left(), left.right());
  }
  if (const std::optional<expr::Extremum> of = as_extremum(left)) {
    const Region a = at_most(of->a, right), b = at_most(of->b, right);
    return of->is_max ? a & b : a | b;
  }
  if (as_extremum(right)) return ~at_most(right, left);
  return Region::not_above_zero(left - right);
}

class Outliner {
 public:
  Outliner(const Frame& frame, const Region& test) : frame_(frame) {
    for (int axis = 0; axis < frame.dimension; ++axis) {
      const Expr x = Expr::variable(axis);
      test_ = std::move(test_) & Region::not_above_zero(-(x - frame.box[axis].low)) &
              Region::not_above_zero(x - frame.box[axis].high);
    }
    test_ = std::move(test_) & smoothed(test);
  }

  std::vector<Piece> pieces() && {
    for (const Region* each : inequalities(test_)) {
      // A level also changes sign where it jumps, at a pole or at the cut of atan2.
      for (const Expr& part : expr::subformulas({&each->level, 1})) {
        const std::optional<Expr> jump = expr::singular_set(part);
        if (!jump || jump->is_constant() || part.op() == Op::sqrt) continue;
        add_zeros(*jump, {});
        add_zeros(-*jump, {});
      }
      add_zeros(each->level, each->edge ? alongside(*each->edge) : Region());
    }
    return std::move(pieces_);
  }

 private:
  /// The zeros of a level in one variable are faces, however it is spelt.
  void add_zeros(const Expr& level, const Region& extent) {
    if (extent.is_everywhere() && !tried_.insert(level.fingerprint()).second) return;
    std::vector<int> axes;
    for (int axis = 0; axis < frame_.dimension; ++axis) {
      if (level.depends_on(axis)) axes.push_back(axis);
    }
    if (axes.size() > 1 || expr::derivative(level, axes.at(0)).is_constant())
      return add(Piece(frame_, level, extent));
    const Expr kinked = Expr::apply(Op::abs, level);
    const expr::Interval& range = frame_.box[axes[0]];
    for (const double zero : singular_points({&kinked, 1}, axes[0], {"", range.low, range.high})) {
      for (const int sign : {1, -1})
        add(Piece(frame_, sign * (Expr::variable(axes[0]) - zero), extent));
    }
  }

  /// Adds the part that has the domain on its inner side alone, and that no earlier piece has.
  void add(const Piece& zeros) {
    const Region in = zeros.beside(test_, -1);
    if (in.is_nowhere()) return;
    const Region out = zeros.beside(test_, 1);
    if (fingerprint(in) == fingerprint(out)) return;
    Region own = in & ~out;
    for (const Piece& earlier : pieces_) {
      if (!zeros.is_near(earlier)) continue;
      const Region shared = zeros.on_edge_of(Region::not_above_zero(earlier.level()));
      if (!shared.is_nowhere()) own = std::move(own) & ~(shared & zeros.beside(earlier.where(), 0));
    }
    if (own.is_nowhere()) return;
    if (Piece piece = zeros.narrowed(own); piece.measure() > 0) pieces_.push_back(std::move(piece));
  }

  const Frame& frame_;
  Region test_;  // with the frame's faces
  std::set<std::uint64_t> tried_;
  std::vector<Piece> pieces_;
};

}  // namespace

Region smoothed(const Region& region) {
  const Region split = replace_inequalities(
      region, [](const Region& each) { return each.edge ? each : at_most(each.level, 0); });
  return replace_inequalities(split, [](const Region& each) {
    const std::vector<expr::Branch> branches = expr::smooth_branches(each.level);
    if (branches.size() == 1 && each.edge) return each;
    Region any = Region::nowhere();
    for (const auto& [level, where] : branches)
      any = std::move(any) | (where & Region::not_above_zero(without_odd_power(level)));
    return any;
  });
}

std::vector<Piece> outline(const Frame& frame, const Region& test) {
  return Outliner(frame, test).pieces();
}

}  // namespace reprise::problem
