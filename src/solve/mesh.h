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

  /// Gives an equal share to each interval between rising `breaks`, which run from 0 to 1.
  static Mesh through(std::span<const double> breaks);

  double at(double place) const;
  double slope(double place) const;

  /// Moves resolution to where the need is high. `needs` belong to equal intervals of places.
  Mesh refined(std::span<const double> needs) const;

 private:
  std::vector<double> nodes_;
};

}  // namespace reprise::solve
