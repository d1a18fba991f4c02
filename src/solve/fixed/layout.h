#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "reprise/problem/points.h"
#include "reprise/solve/solve.h"
#include "solve/grading.h"

namespace reprise::solve {

class ShapeLayout;

/// The plan of a hidden layer that is never trained, and of the points that resolve it.
///
/// The frequencies of sin units fill an ellipsoid. They converge like polynomials, or
/// faster. Tanh units are spread by a mesh on each axis, and are as steep as it is fine there.
/// They suit layers, corners and solutions of many scales. Where the data have narrow features, a
/// line of tanh units is added along each axis that crosses them.
struct Layout {
  /// A small one to begin with.
  Layout(network::Activation kind, int variables);

  /// The layout of a network that was made from one, as nearly as its weights tell.
  static std::optional<Layout> recovered_from(const Network& network);

  network::Activation activation;
  int dimension;

  /// Along each axis: for sines the degree of polynomials as rich, for tanh units their number.
  expr::Point resolution{};
  std::array<Mesh, expr::max_variables> meshes;

  /// Null unless the data have narrow features. It must outlive the layout.
  const Grading* grading = nullptr;
  double line_growth = 1;  // the factor on the units of its lines

  /// Unless null, it gives the network and the training points instead.
  std::shared_ptr<const ShapeLayout> on_shape;

  /// The line of units along one axis, as a layout in one variable, if there is one.
  std::optional<Layout> line(int axis) const;

  bool is_sine() const { return activation == network::Activation::sin; }
  int units() const;
  int units_off_lines() const;

  /// How many independent functions the units give when the site's variables are held.
  double degrees_of_freedom(const expr::Site& site) const;

  /// With `factor` times the units. Each axis grows by that to the power of its `anisotropy`.
  Layout grown(double factor, const expr::Point& anisotropy) const;

  /// A network with this hidden layer and an output of 0.
  Network network(train::Model model) const;

  /// Where to train a condition, or an equation if the part fixes nothing.
  problem::Points training_sample(const problem::Problem& problem,
                                  const problem::BoundaryPart& part) const;

  /// Points are spread evenly in the unit cube of `angles`, and then mapped to the domain, so that
  /// they crowd like Chebyshev's near its faces.
  problem::Points sample_at(const problem::Problem& problem, const expr::Site& site,
                            const std::vector<expr::Point>& angles) const;

  /// The place on an axis's mesh that an angle stands for.
  double place_of(double angle) const;

  /// Rising coordinates along each axis that lie about as far apart as the units.
  std::vector<std::vector<double>> unit_coordinates(const problem::Domain& domain) const;
};

}  // namespace reprise::solve
