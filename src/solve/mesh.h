#pragma once

#include <span>
#include <vector>

namespace reprise::solve {

/// A smooth rising map of [0, 1] onto itself. Places that are evenly spaced before it crowd, after
/// it, where the solution needs them.
class Mesh {
 public:
  /// The identity.
  Mesh();

  /// Gives as many places to each interval between rising `breaks`, which run from 0 to 1.
  static Mesh through(std::span<const double> breaks);

  double at(double place) const;
  double slope(double place) const;

  /// The inverse of `at`.
  double place_of(double value) const;

  /// Moves resolution to where a monitor function, given on equal intervals of places, is high.
  Mesh refined(std::span<const double> monitor) const;

 private:
  std::vector<double> nodes_;
};

}  // namespace reprise::solve
