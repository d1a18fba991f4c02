#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reprise/expr/interval.h"

namespace reprise::expr {

/// Why a few samples may not represent an operation over a cell.
enum class Roughness {
  none,
  crossing,     // the operand of abs or sign passes through 0
  singularity,  // the operand comes near a pole or a branch point
  scale,        // it passes many periods, or many lengths of a step or of a decay
};

/// Bounds a formula over cells, by interval arithmetic in the mean value form, and tells how much
/// of it could hide between a few samples. Every operation is judged by its own operand, so that a
/// pulse is found however it is spelt, and however small it is beside the other terms.
class Enclosure {
 public:
  struct Bound {
    Interval range;
    double centre = 0;  // the value at the middle of the cell

    /// How far the formula may be from a function that a dozen samples along each axis would show.
    double rough = 0;

    /// The operation that adds most to `rough`, and how steep its operand is along each axis.
    Roughness roughness = Roughness::none;
    int operation = -1;
    Point steepness{};

    /// The operations that are rough, other than by scale.
    std::vector<int> singular;

    /// The smooth branch that holds the middle, as the sum of the digests of the operands of abs
    /// and sign that are positive there.
    std::uint64_t branch = 0;

    /// What each of those operands that changes sign in the cell adds to `branch` by doing so.
    /// Empty unless they are all monotonic along some axis, and nothing else is rough.
    std::vector<std::uint64_t> crossings;
  };

  explicit Enclosure(const Expr& formula);

  /// The formula must have no fields. A `strict` bound counts as rough what a dozen samples would
  /// show but not resolve.
  Bound on(const Box& cell, bool strict = false);

  /// The variables and fields that the formula reads.
  std::span<const Expr> inputs() const { return inputs_; }

  /// A strict bound over the straight line between two lists of values of the inputs.
  Bound between(std::span<const double> from, std::span<const double> to);

 private:
  struct Node {
    Op op;
    int left = -1, right = -1;
    std::uint64_t operand = 0;  // the digest of the left one

    /// 1 or -1 if this is a + |a| or a - |a|, which is exactly 0 on one side.
    int ramp = 0;

    double centre = 0;
    Interval range{};
    Box slopes{};  // along each axis, per half width of the cell
    bool jumps = false;
    double rough = 0;
    int cause = -1;
    Roughness own = Roughness::none;
  };

  void evaluate(Node& node) const;
  void judge(Node& node, int index, Interval by_left, Interval by_right) const;
  Bound bound();

  std::vector<Node> nodes_;  // each after its operands
  std::vector<Expr> inputs_;
  std::vector<int> input_nodes_;
  std::vector<int> axes_;  // along which the cell extends
  bool strict_ = false;
};

/// A formula that is 0 where the outermost operation is not analytic, if it can be so anywhere.
std::optional<Expr> singular_set(const Expr& formula);

}  // namespace reprise::expr
