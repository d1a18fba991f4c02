#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "reprise/problem/domain.h"

namespace reprise::solve {

/// A box in which points are wanted at a density of its own.
struct Patch {
  expr::Box box;

  /// Points in all of the box, and along each axis of it on a boundary.
  int inner;
  std::array<int, expr::max_variables> along;

  /// Its size, relative to the usual resolution: at most 1.
  double fineness = 1;
};

expr::Point middle_of(const expr::Box& box);

/// The part of a box in the domain's bounds, unless that is flat.
std::optional<expr::Box> clipped(const problem::Domain& domain, expr::Box box);

// A point's weight is the root of the part that it stands for of the bounding box, or of a face of
// that, times its patch's fineness to the given power. Another key gives other points.

problem::Points points_inside(const problem::Domain& domain, std::span<const Patch> patches,
                              double power, std::uint64_t key);

/// With the piece's normals.
problem::Points points_on(const problem::Domain& domain, const problem::Piece& piece,
                          std::span<const Patch> patches, double power, std::uint64_t key);

}  // namespace reprise::solve
