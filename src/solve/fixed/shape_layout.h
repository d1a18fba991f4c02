#pragma once

#include <optional>
#include <span>
#include <vector>

#include "solve/fixed/enrichment.h"
#include "solve/fixed/units.h"
#include "solve/shapes/cell_tree.h"
#include "solve/shapes/outline.h"
#include "solve/shapes/patches.h"

namespace reprise::solve {

/// The units, the singular terms and the points of a network on a shape. Each side has units of its
/// own: sines on its bounding box, or multiquadrics on the leaves of a tree that lie in or near it.
///
/// Where the resolution is finer than usual, residuals are weighed as in a cell of usual size. A
/// corner then counts about alike at every scale, as it does in the error.
class ShapeLayout {
 public:
  /// The outline and the cells that hold narrow features of the data must outlive this. There is a
  /// richness for each singularity. Without a tree, the units are the sines.
  ShapeLayout(const Outline& outline, std::span<const expr::Box> narrow, Layout sines,
              std::optional<CellTree> tree, std::vector<int> richness);

  /// A tree to begin with, which is finer where narrow features of the data meet the boundary.
  static CellTree first_tree(const Outline& outline, std::span<const expr::Box> narrow);

  /// The same with other points, and with some near every singularity.
  ShapeLayout for_testing() const;

  const Layout& sines() const { return sines_; }
  const std::optional<CellTree>& tree() const { return tree_; }
  const std::vector<int>& richness() const { return richness_; }

  bool has_narrow_data() const { return !narrow_.empty(); }

  int units() const { return static_cast<int>(units_.size()); }

  /// All that is fitted, the singular terms among that, and how many residuals there are.
  double columns() const;
  double singular_columns() const;
  double rows() const;

  /// With an output of 0.
  Network network(train::Model model) const;
  Enrichment enrichment(const train::Model& model) const;

  /// Inside, if the part fixes nothing.
  problem::Points sample(const problem::BoundaryPart& part) const;
  problem::Points sample(const problem::Piece& piece) const;

  /// The points, weighed for a formula of that order. On an interface, give the side.
  problem::Points weighted(problem::Points points, int order, std::optional<int> side = {}) const;

  /// How far from a singularity its terms count for more than the units.
  double reach(const Singularity& singularity) const;

 private:
  void place_sines();
  void place_multiquadrics();
  void lay_patches();
  void add_patches_around(const Singularity& singularity, int richness);
  double fineness(const expr::Point& point) const;
  double face_count() const;

  const Outline* outline_;
  std::span<const expr::Box> narrow_;
  Layout sines_;
  std::optional<CellTree> tree_;
  std::vector<int> richness_;
  bool is_test_ = false;

  /// The network's inputs are (x - centre) / radius, where the radius is a cell's side by axis.
  expr::Point radii_{};
  std::vector<Unit> units_;
  std::vector<optim::Block> units_by_side_;
  std::vector<AddedTerms> added_;

  int usual_level_ = 0;  // of the tree: half the volume lies in cells no finer
  std::vector<CellTree::Cell> inner_leaves_;
  std::vector<Patch> patches_;
};

}  // namespace reprise::solve
