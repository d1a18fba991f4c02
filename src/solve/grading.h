#pragma once

#include <array>
#include <optional>

#include "reprise/problem/features.h"
#include "solve/mesh.h"

namespace reprise::solve {

/// Where a problem's data need more units and points than even spacing gives.
class Grading {
 public:
  /// A mesh that crowds toward the narrow cells along one axis, and how many units it first takes.
  struct Line {
    Mesh mesh;
    double units;
  };

  /// In one variable it also crowds toward kinks, as far as the tolerance calls for.
  Grading(const problem::Domain& domain, const problem::Features& features, double tolerance);

  bool is_needed() const;
  const std::optional<Line>& line(int axis) const { return lines_[axis]; }

  /// The spacing at a point, over that far from any feature, along the axis where that is least.
  double fineness(const expr::Point& point) const;

  /// Whether some cell is too narrow for any sines that could be fitted.
  bool is_beyond_sines() const { return is_beyond_sines_; }

  /// Inside the narrow cells, for testing only.
  const problem::Points& test_points() const { return test_points_; }

 private:
  problem::Domain domain_;
  std::array<std::optional<Line>, expr::max_variables> lines_;
  problem::Points test_points_;
  bool is_beyond_sines_ = false;
};

}  // namespace reprise::solve
