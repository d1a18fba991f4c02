#pragma once

#include <span>
#include <vector>

#include "reference/tensor.h"

namespace reprise::reference {

/// The coordinates of a grid along each axis.
using Axes = std::vector<std::vector<double>>;

/// An interval cut into elements, each with a count of nodes or coefficients.
struct Partition {
  std::vector<double> breaks;  // rising, ends included
  std::vector<int> sizes;

  int elements() const { return static_cast<int>(sizes.size()); }
  double width(int element) const { return breaks[element + 1] - breaks[element]; }
  double length() const { return breaks.back() - breaks.front(); }

  /// The element that holds x, or the nearest.
  int locate(double x) const;

  /// From x to the coordinate that runs from -1 to 1 over an element, and back.
  double local(int element, double x) const;
  double global(int element, double local) const;

  /// The sum of the sizes before each element, and then of all.
  std::vector<int> starts() const;
};

/// From a Legendre series on each element to its values at some points.
AxisMap series_values(const Partition& partition, std::span<const double> points);

/// A function given by a Legendre series on each cell of a grid.
struct Piecewise {
  std::vector<Partition> partitions;
  Tensor coefficients;

  Tensor on_grid(const Axes& axes) const;
  std::vector<double> at(std::span<const expr::Point> points) const;

  /// Over the whole domain.
  double rms() const;
  double mean() const;
  double standard_deviation() const;

  void add(double constant);

  /// For each row of a map applied along one axis, the RMS of the result over the other axes.
  std::vector<double> rms_of_rows(const AxisMap& map, int axis) const;
};

/// One function for each unknown.
using Solution = std::vector<Piecewise>;

}  // namespace reprise::reference
