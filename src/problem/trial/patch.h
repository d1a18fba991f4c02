#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "problem/trial/level_sets.h"
#include "reprise/problem/problem.h"

namespace reprise::problem {

/// Pieces of a boundary that lie on one smooth surface, with formulas that are smooth in the
/// domain.
struct Patch {
  /// Throws NotSmooth.
  Patch(const LevelSets& sets, std::span<const Piece> pieces);

  Points points;  // with normals
  double diameter = 0;

  /// Negative on the domain's side, with a slope of about 1 on the patch.
  expr::Expr level;

  /// If the surface goes on beyond the patch, along the boundary or into the domain, the levels
  /// at whose zeros the patch ends.
  std::vector<expr::Expr> ends;

  /// Is 0 on the patch, with a slope, and positive in the rest of the domain. About an end it is
  /// r^(1/2) sin(theta/2), as a solution is where a value gives way to a flux.
  expr::Expr distance;

  /// The same with a peak of 1. That of a small patch levels off, or grows as a logarithm.
  expr::Expr factor;

  /// Whether the domain reaches much further from the patch than that is wide.
  bool is_small = false;

  /// Whether the whole domain lies on one side of the surface.
  bool is_one_sided = false;

  /// Whether that is so, and the patch is all that the domain has of the surface.
  bool is_whole() const { return is_one_sided && ends.empty(); }

  /// A bit for each variable on which these formulas depend.
  unsigned axes() const;
};

/// A linear condition, as far as it holds on one patch. Its fields hold no variable.
struct PatchCondition {
  const Condition* source;
  expr::Expr formula;
  std::vector<Piece> pieces;
  Patch patch;
};

using PatchConditions = std::vector<const PatchCondition*>;

/// The groups that are connected by pairs for which `are_linked(earlier, later)` holds. Every pair
/// from different groups is tried.
template <typename Linked>
std::vector<PatchConditions> linked_groups(std::span<const PatchCondition* const> conditions,
                                           const Linked& are_linked) {
  std::vector<PatchConditions> groups;
  for (const PatchCondition* next : conditions) {
    const auto is_linked = [&](const PatchCondition* earlier) {
      return are_linked(*earlier, *next);
    };
    PatchConditions joined;
    std::erase_if(groups, [&](const PatchConditions& group) {
      if (std::ranges::count_if(group, is_linked) == 0) return false;
      joined.insert(joined.end(), group.begin(), group.end());
      return true;
    });
    joined.push_back(next);
    groups.push_back(std::move(joined));
  }
  return groups;
}

/// The pieces, in groups that lie on one surface and face the same way.
std::vector<std::vector<Piece>> by_surface(std::span<const Piece> pieces);

bool on_one_surface(const Piece& a, const Piece& b);

/// Points at which two patches meet.
std::vector<expr::Point> meeting_points(const LevelSets& sets, const Patch& a, const Patch& b);

/// Whether each point lies on the patch.
std::vector<bool> lie_on(const Patch& patch, std::span<const expr::Point> points);

/// Is 0 on the patches alone, each to its power, and has a peak of 1. At a re-entrant corner of
/// a plane shape it is r^(pi/angle) sin(pi theta/angle), as a solution is.
expr::Expr common_factor(const Problem& problem, const LevelSets& sets,
                         std::span<const Patch> patches, std::span<const int> powers);

/// Keeps a quotient of distances finite at a point where all of them are 0.
inline constexpr double tiny_distance = 1e-15;

}  // namespace reprise::problem
