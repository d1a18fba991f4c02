#include "reprise/problem/points.h"

#include <algorithm>
#include <utility>

namespace reprise::problem {

Points Points::grid(std::vector<std::vector<double>> axes) {
  Points points(std::vector<expr::Point>(1));
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    std::vector<expr::Point> longer;
    longer.reserve(points.size() * axes[axis].size());
    for (expr::Point point : points.list_) {
      for (const double coordinate : axes[axis]) {
        point[axis] = coordinate;
        longer.push_back(point);
      }
    }
    points.list_ = std::move(longer);
  }
  points.axes_ = std::move(axes);
  return points;
}

Points Points::held(const expr::Site& site) const {
  if (!axes_.empty()) {
    std::vector<std::vector<double>> axes = axes_;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (site[axis]) axes[axis] = {*site[axis]};
    }
    return grid(std::move(axes));
  }
  std::vector<expr::Point> list = list_;
  for (expr::Point& point : list) point = problem::held(point, site);
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
  return Points(std::move(list));
}

void Points::append(const Points& more) {
  axes_.clear();
  list_.insert(list_.end(), more.list_.begin(), more.list_.end());
  weights_.insert(weights_.end(), more.weights_.begin(), more.weights_.end());
  normals_.insert(normals_.end(), more.normals_.begin(), more.normals_.end());
}

Points Points::subset(std::span<const std::size_t> indices) const {
  Points part;
  for (const std::size_t index : indices) {
    part.list_.push_back(list_[index]);
    if (!weights_.empty()) part.weights_.push_back(weights_[index]);
    if (!normals_.empty()) part.normals_.push_back(normals_[index]);
  }
  return part;
}

expr::Point held(expr::Point point, const expr::Site& site) {
  for (int axis = 0; axis < expr::max_variables; ++axis) {
    point[axis] = site[axis].value_or(point[axis]);
  }
  return point;
}

}  // namespace reprise::problem
