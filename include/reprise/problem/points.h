#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "reprise/expr/expression.h"

namespace reprise::problem {

/// A set of points, which may happen to be a grid, and may have weights and normals.
class Points {
 public:
  Points() = default;
  explicit Points(std::vector<expr::Point> scattered) : list_(std::move(scattered)) {}

  /// Every combination of one coordinate from each axis; the last axis runs fastest.
  static Points grid(std::vector<std::vector<double>> axes);

  std::size_t size() const { return list_.size(); }
  std::span<const expr::Point> list() const { return list_; }
  const expr::Point& operator[](std::size_t index) const { return list_[index]; }

  /// The coordinates along each axis; empty unless this is a grid.
  const std::vector<std::vector<double>>& axes() const { return axes_; }

  /// The distinct points left when the site's variables are held. A grid stays a grid.
  Points held(const expr::Site& site) const;

  /// Empty, or for each point a factor on its residual, such as the root of a quadrature weight.
  std::span<const double> weights() const { return weights_; }

  Points with_weights(std::vector<double> weights) && {
    weights_ = std::move(weights);
    return std::move(*this);
  }

  /// Empty, or for each point the boundary's outward unit normal.
  std::span<const expr::Point> normals() const { return normals_; }

  Points with_normals(std::vector<expr::Point> normals) && {
    normals_ = std::move(normals);
    return std::move(*this);
  }

  /// Adds points that have weights and normals if these do.
  void append(const Points& more);

  /// Some of the points, with their weights and normals.
  Points subset(std::span<const std::size_t> indices) const;

  /// Those for whose index a test holds. A grid that loses none stays a grid.
  template <typename Test>
  Points kept_if(const Test& is_kept) const {
    std::vector<std::size_t> kept;
    for (std::size_t index = 0; index < size(); ++index) {
      if (is_kept(index)) kept.push_back(index);
    }
    return kept.size() == size() ? *this : subset(kept);
  }

  bool operator==(const Points& other) const { return list_ == other.list_; }

 private:
  std::vector<expr::Point> list_;
  std::vector<std::vector<double>> axes_;
  std::vector<double> weights_;
  std::vector<expr::Point> normals_;
};

/// A solution's values at some points, as [unknown][point].
using SolutionValues = std::function<std::vector<std::vector<double>>(const Points&)>;

/// The point with the site's variables held.
expr::Point held(expr::Point point, const expr::Site& site);

}  // namespace reprise::problem
