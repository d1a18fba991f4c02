#pragma once

// A plain scalar network and loss, as the reference for the vectorised kernels. It shares none of
// their code: one point at a time, in long double, by the product rule alone.

#include <cmath>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/grids.h"
#include "reprise/train/model.h"

namespace reprise::support {

/// A network's derivatives at one point of its inputs.
class ScalarNetwork {
 public:
  ScalarNetwork(const network::Shape& shape, std::span<const double> weights, expr::Point point)
      : shape_(shape), weights_(weights), point_(point) {}

  long double output(int index, const expr::Orders& orders) {
    return argument(feature_layers() + shape_.hidden.size(), index, orders);
  }

 private:
  /// Fourier features count as layer 0.
  std::size_t feature_layers() const { return shape_.fourier.count > 0 ? 1 : 0; }

  long double activation(std::size_t layer, int order, long double z) const {
    if (shape_.activation == network::Activation::sin || layer < feature_layers())
      return std::sin(z + order * std::acos(0.0L));
    if (shape_.activation == network::Activation::gaussian)
      return std::pow(-1, order) * std::exp(-z);
    if (shape_.activation == network::Activation::multiquadric) {
      long double factor = 1;
      for (int k = 0; k < order; ++k) factor *= 0.5L - k;
      return factor * std::pow(1 + z, 0.5L - order);
    }
    // Both s and tanh have a derivative that is a quadratic in their own value.
    const bool sigmoid = shape_.activation == network::Activation::sigmoid;
    const long double value = sigmoid ? 1 / (1 + std::exp(-z)) : std::tanh(z);
    std::vector<long double> polynomial{0, 1};
    for (int k = 0; k < order; ++k) {
      std::vector<long double> next(polynomial.size() + 1);
      for (std::size_t power = 1; power < polynomial.size(); ++power) {
        next[sigmoid ? power : power - 1] += power * polynomial[power];
        next[power + 1] -= power * polynomial[power];
      }
      polynomial = next;
    }
    long double sum = 0;
    for (std::size_t power = polynomial.size(); power-- > 0;) sum = sum * value + polynomial[power];
    return sum;
  }

  long double radial_argument(int unit, const expr::Orders& orders) const {
    long double sum = 0;
    for (int i = 0; i < shape_.inputs; ++i) {
      const long double distance = point_[i] - weights_[unit * shape_.inputs + i];
      if (orders[i] == expr::total(orders) && orders[i] <= 2)
        sum += orders[i] == 0 ? distance * distance : orders[i] == 1 ? 2 * distance : 2;
    }
    return sum / std::pow(weights_[shape_.hidden[0] * shape_.inputs + unit], 2);
  }

  long double coordinate(int axis, const expr::Orders& orders) const {
    return expr::total(orders) == 0 ? point_[axis] : expr::total(orders) == 1 ? orders[axis] : 0;
  }

  long double argument(std::size_t layer, int unit, const expr::Orders& orders) {
    if (layer == 0 && is_radial(shape_.activation)) return radial_argument(unit, orders);
    std::vector<int> hidden = shape_.hidden;
    if (feature_layers() > 0) hidden.insert(hidden.begin(), 2 * shape_.fourier.count);
    std::size_t first = 0;
    int inputs = shape_.inputs;
    for (std::size_t l = 0; l < layer; inputs = hidden[l++]) {
      first += (inputs + 1) * hidden[l];
    }
    const bool has_bias = layer < hidden.size() && expr::total(orders) == 0;
    long double sum = has_bias ? weights_[first + hidden[layer] * inputs + unit] : 0;
    for (int i = 0; i < inputs; ++i) {
      sum += weights_[first + unit * inputs + i] *
             (layer == 0 ? coordinate(i, orders) : composed(layer - 1, i, 0, orders));
    }
    return sum;
  }

  /// A derivative by the inputs of f^(k)(z).
  long double composed(std::size_t layer, int unit, int k, const expr::Orders& orders) {
    const auto key = std::tuple(layer, unit, k, orders);
    if (known_.contains(key)) return known_.at(key);
    if (expr::total(orders) == 0)
      return known_[key] = activation(layer, k, argument(layer, unit, orders));
    std::vector<int> axes;
    for (int axis = 0; axis < expr::max_variables; ++axis)
      axes.insert(axes.end(), orders[axis], axis);
    long double sum = 0;
    // The first derivative gives z' f^(k+1); each later one falls on one factor or the other.
    for (unsigned choice = 1; choice < 1U << axes.size(); choice += 2) {
      expr::Orders on_argument{}, on_function{};
      for (std::size_t i = 0; i < axes.size(); ++i) {
        ++((choice >> i & 1U) != 0 ? on_argument : on_function)[axes[i]];
      }
      sum += argument(layer, unit, on_argument) * composed(layer, unit, k + 1, on_function);
    }
    return known_[key] = sum;
  }

  const network::Shape& shape_;
  std::span<const double> weights_;
  expr::Point point_;
  std::map<std::tuple<std::size_t, int, int, expr::Orders>, long double> known_;
};

inline double scalar_squares(const train::Model& model, std::span<const double> weights,
                             const expr::Expr& formula, const problem::Points& points) {
  const expr::Expr in_network = substitute(formula, model.form);
  double squares = 0;
  for (const expr::Point& point : points.list()) {
    std::map<expr::Site, ScalarNetwork> networks;
    const auto value_of = [&](const expr::Field& field) -> expr::Expr {
      expr::Point input = problem::held(point, field.site);
      long double factor = 1;
      for (int axis = 0; axis < model.shape.inputs; ++axis) {
        input[axis] = (input[axis] - model.scales.centre[axis]) / model.scales.radius[axis];
        factor /= std::pow(model.scales.radius[axis], field.orders[axis]);
      }
      ScalarNetwork& net =
          networks.try_emplace(field.site, model.shape, weights, input).first->second;
      return static_cast<double>(factor * net.output(field.unknown, field.orders));
    };
    squares += std::pow(evaluate(replace_fields(in_network, value_of), point), 2);
  }
  return squares;
}

struct ScalarLoss {
  double total = 0, e_de = 0, e_bc = 0;
};

inline ScalarLoss scalar_loss(const train::Model& model, std::span<const double> weights) {
  const problem::Problem& problem = model.problem;
  const problem::Points grid = training_grid(problem);
  ScalarLoss loss;
  for (std::size_t i = 0; i < problem.equations.size(); ++i) {
    const double mean =
        scalar_squares(model, weights, problem.equations[i].formula, grid) / grid.size();
    loss.e_de += mean;
    loss.total += mean / std::pow(model.scales.equation[i], 2);
  }
  if (model.method == problem::Method::trial) return loss;
  const std::vector<problem::Points> faces = condition_points(problem, grid);
  std::map<bool, double> counts;
  for (std::size_t i = 0; i < faces.size(); ++i) {
    counts[has_derivative(problem.conditions[i])] += static_cast<double>(faces[i].size());
  }
  for (std::size_t i = 0; i < faces.size(); ++i) {
    const double share = scalar_squares(model, weights, problem.conditions[i].formula, faces[i]) /
                         counts[has_derivative(problem.conditions[i])];
    loss.e_bc += share;
    loss.total += model.recipe.penalty * share / std::pow(model.scales.condition[i], 2);
  }
  return loss;
}

}  // namespace reprise::support
