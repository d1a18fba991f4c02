#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "reprise/network/shape.h"
#include "reprise/problem/form.h"
#include "reprise/problem/points.h"
#include "reprise/train/recipe.h"

namespace reprise::train {

struct Windows;
class BasisMember;
using Basis = std::vector<std::shared_ptr<const BasisMember>>;

/// Fixed numbers that a form adds to its network's outputs: see plain_network.h.
struct OutputBiases {
  std::vector<double> plain;
  problem::Form form_without;
};

/// A problem, and the way in which a network's weights stand for its solution.
struct Model {
  problem::Problem problem;
  Recipe recipe;
  problem::Method method;
  network::Shape shape;
  problem::Scales scales;
  problem::Form form;

  /// Fixed networks, if the weights are only the coefficients of their combination: see basis.h.
  std::optional<Basis> basis{};

  /// Null as a rule. They take the place of the output layer, and the model cannot be trained.
  std::shared_ptr<const Windows> windows{};

  std::optional<OutputBiases> output_biases{};

  /// Empty, or those of problem::SideScales.
  std::vector<double> side_variations{};
};

/// A function of the problem's variables.
struct Network {
  Model model;
  network::Weights weights;
};

/// Throws InputError if the method cannot take the problem.
Model make_model(const problem::Problem& problem, const Recipe& recipe, problem::Method method);

/// The same with given scales. Each side of an interface then has its output as it stands.
Model make_model(const problem::Problem& problem, const Recipe& recipe, problem::Method method,
                 problem::Scales scales);

/// The weights that a run from scratch starts with.
network::Weights random_weights(const Model& model, std::uint64_t seed);

/// Another problem's weights, for a network of the same layers. Its constants come along only if
/// they are as many; otherwise the model's start at their guesses.
network::Weights adopted_weights(const Model& model, std::span<const double> weights);

/// The values of formulas in the unknowns, such as u, u_x or an equation, as [formula][point].
std::vector<std::vector<double>> evaluate(const Model& model, std::span<const double> weights,
                                          std::span<const expr::Expr> formulas,
                                          const problem::Points& points);

}  // namespace reprise::train
