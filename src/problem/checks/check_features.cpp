#include <fmt/format.h>

#include <algorithm>

#include "problem/complaints.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/features.h"
#include "reprise/problem/grids.h"

namespace reprise::problem {

namespace {

/// A cell that is narrower than this part of the spacing seldom holds a training point.
constexpr double missed_cell = 0.1;

const char* points_key(const Problem& problem) {
  return problem.sample ? "sample.interior" : "points";
}

std::optional<Finding> unsampled_side(const Problem& problem) {
  const Interfaces& interfaces = problem.interfaces;
  if (interfaces.sides.empty()) return std::nullopt;
  const std::vector<int> sampled =
      interfaces.sides_of(interfaces.without_points_on_them(training_grid(problem)).list());
  for (const auto& [piece, halves] : interfaces.conditions) {
    for (const InterfaceCondition::Half& half : halves) {
      if (std::ranges::find(sampled, half.side) != sampled.end()) continue;
      return Finding{
          fmt::format("no training point lies in the thin layer or small part next to {}",
                      describe_roughly(problem, piece.landmarks()[0])),
          fmt::format("Training ignores the equations there. Raise `{}`, or use "
                      "`reprise solve`, which places points in every part.",
                      points_key(problem))};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> unsampled_feature(const Problem& problem) {
  const Features features = find_features(problem);
  const auto is_missed = [&](const expr::Box& cell) {
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      const double part = cell[axis].width() / problem.domain[axis].width();
      if (part < narrow_cell && part * problem.points[axis] < missed_cell) return true;
    }
    return false;
  };
  if (std::ranges::none_of(features.cells, is_missed)) return unsampled_side(problem);
  return Finding{
      fmt::format("the data change sharply {}, and that falls between the training points",
                  describe_narrowest(problem.domain, features)),
      fmt::format("Training will miss this step or pulse. Raise `{}`, make the feature wider, or "
                  "use `reprise solve`, which places points in it.",
                  points_key(problem))};
}

}  // namespace reprise::problem
