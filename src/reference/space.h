#pragma once

#include <span>
#include <vector>

#include "reference/piecewise.h"

namespace reprise::reference {

/// The piecewise polynomials that stand for one unknown along one axis. There are as many as the
/// axis has nodes, plus one for each of the unknown's conditions.
class Space {
 public:
  /// Functions with `order` - 1 continuous derivatives, for collocation at Gauss nodes (de Boor and
  /// Swartz). The basis has Hermite polynomials at the breaks, and between them the order-fold
  /// integrals of Legendre polynomials, which keep the equations well conditioned at any degree.
  /// The element `short_element` has `missing` fewer.
  static Space spline(const Partition& nodes, int order, int missing, int short_element);

  /// One step over [-1, 1] of the Radau IIA method, applied to the unknown and its derivatives
  /// below `order` as a first-order system, which unlike direct collocation is stable at any
  /// order. The coefficients are those derivatives at -1, then the Legendre series of the next.
  static Space radau(int stages, int order);

  int size() const { return elements_.back().first + elements_.back().count; }

  /// From coefficients to a derivative at some points.
  AxisMap values(std::span<const double> points, int derivative) const;

  /// From coefficients to the Legendre series on partition().
  AxisMap series() const;
  const Partition& partition() const { return partition_; }

  /// From a function's values at `points`, which this fills, to coefficients that approximate it.
  AxisMap fit(std::vector<double>& points) const;

 private:
  struct Element {
    int first = 0, count = 0;  // of the coefficients that act here
    int fitted = 0;            // how many of those fit() uses

    /// Each basis function's series, as [function][degree]. Entry d stands for derivative d, and
    /// derivatives past the last entry are taken of that.
    std::vector<std::vector<double>> series;
  };

  Partition partition_;
  std::vector<Element> elements_;
};

}  // namespace reprise::reference
