#include <fmt/format.h>

#include <algorithm>

#include "reprise/problem/checks.h"
#include "reprise/problem/features.h"

namespace reprise::problem {

/// A cell that is narrower than this part of the spacing seldom holds a training point.
constexpr double missed_cell = 0.1;

std::optional<Finding> unsampled_feature(const Problem& problem) {
  const Features features = find_features(problem);
  const auto is_missed = [&](const expr::Box& cell) {
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      const double part = cell[axis].width() / problem.domain[axis].width();
      if (part < narrow_cell && part * problem.points[axis] < missed_cell) return true;
    }
    return false;
  };
  if (std::ranges::none_of(features.cells, is_missed)) return std::nullopt;
  return Finding{
      fmt::format("the data change sharply {}, between the training points",
                  describe_narrowest(problem.domain, features)),
      fmt::format("Training will not see that, though the final errors do. Raise `{}`, widen "
                  "the feature, or use `reprise solve`.",
                  problem.sample ? "sample.interior" : "points")};
}

}  // namespace reprise::problem
