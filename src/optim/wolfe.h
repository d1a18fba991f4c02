#pragma once

#include <functional>
#include <optional>

namespace reprise::optim {

/// A loss at some length along a line, and its derivative by the length.
struct LinePoint {
  double length = 0, loss = 0, slope = 0;
};

/// A point that meets the strong Wolfe conditions (Nocedal and Wright, 2006, section 3.5), or
/// failing that the lowest that was found. It is the last at which `evaluate` was called. Nothing
/// if no length lowers the loss enough. The start has length 0.
std::optional<LinePoint> wolfe_search(const LinePoint& start, double first_length,
                                      const std::function<LinePoint(double length)>& evaluate);

}  // namespace reprise::optim
