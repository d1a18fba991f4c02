#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reprise/problem/problem.h"

namespace reprise::problem {

/// Finds the sizes and the zeros of formulas over a shape, from fixed points inside it and on each
/// piece of its boundary.
class LevelSets {
 public:
  explicit LevelSets(const Problem& problem);

  const Domain& domain() const { return domain_; }
  std::span<const expr::Point> samples() const { return samples_; }

  /// Lengths are in units of the widest range of space. Any other variable goes by its own range.
  double unit(int axis) const { return units_[axis]; }

  /// How many derivatives along an axis a formula of a trial solution needs to be continuous; -1
  /// if it may jump. A flux condition takes one more than the equations do.
  int continuity(int axis) const { return continuity_[axis]; }

  /// The derivatives by those lengths.
  std::vector<expr::Expr> gradient(const expr::Expr& formula) const;

  /// The length of that gradient at each point.
  std::vector<double> slopes(const expr::Expr& formula, std::span<const expr::Point> points) const;

  /// The largest finite size over the samples.
  double peak(const expr::Expr& formula) const;

  /// The points of the domain at which one or two formulas are 0, as far as Newton's method
  /// reaches them from the given ones.
  std::vector<expr::Point> zeros(std::span<const expr::Expr> formulas,
                                 std::span<const expr::Point> starts) const;

  /// Each point after that part of one step of the method.
  std::vector<expr::Point> towards_zero(const expr::Expr& formula, std::vector<expr::Point> points,
                                        double part) const;

  /// Whether each point is inside, and clear of the boundary by more than rounding.
  std::vector<bool> are_interior(std::span<const expr::Point> points) const;

 private:
  /// Moves the points by a part of Newton's step, and returns the lengths of the whole steps.
  std::vector<double> step(std::span<const expr::Expr> with_gradients,
                           std::span<expr::Point> points, double part) const;

  Domain domain_;
  expr::Point units_{};
  expr::Orders continuity_{};
  std::vector<expr::Point> samples_;
};

expr::Expr dot(std::span<const expr::Expr> a, std::span<const expr::Expr> b);

/// The items whose flag is set.
template <typename Item, typename Flag>
std::vector<Item> selected(const std::vector<Item>& items, const Flag& flag) {
  std::vector<Item> kept;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (flag(i)) kept.push_back(items[i]);
  }
  return kept;
}

}  // namespace reprise::problem
