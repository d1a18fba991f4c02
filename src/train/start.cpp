#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "reprise/train/model.h"

namespace reprise::train {
namespace {

/// From [-1, 1] to the domain, which differs from that unless it is scaled.
void spread_over_domain(const Model& model, network::Weights& weights) {
  const network::Layer layer = model.shape.layer(0);
  double widest = 0;
  for (int axis = 0; axis < model.shape.inputs; ++axis) {
    const problem::Axis& range = model.problem.domain[axis];
    const double radius = model.scales.radius[axis], half = range.width() / 2 / radius;
    const double middle =
        (std::midpoint(range.low, range.high) - model.scales.centre[axis]) / radius;
    for (std::size_t unit = 0; unit < layer.units; ++unit) {
      double& centre = layer.row(unit).of(weights)[axis];
      centre = middle + half * centre;
    }
    widest = std::max(widest, half);
  }
  for (double& width : layer.biases().of(weights)) width *= widest;
}

/// The first units of a growing network. If they are radial, they are fewer and so wider.
void keep_first_units(const Model& model, network::Weights& weights) {
  const network::Layer layer = model.shape.layer(0), output = model.shape.output_layer();
  const std::size_t units = std::min<std::size_t>(model.recipe.grow.from, layer.units);
  for (std::size_t k = 0; k < output.units; ++k)
    std::ranges::fill(output.row(k).of(weights).subspan(units), 0);
  if (!is_radial(model.shape.activation)) return;
  for (double& width : layer.biases().of(weights).first(units))
    width *= std::pow(double(layer.units) / double(units), 1.0 / model.shape.inputs);
}

}  // namespace

network::Weights random_weights(const Model& model, std::uint64_t seed) {
  network::Weights weights = network::random_weights(model.shape, seed, init_of(model.recipe));
  if (is_radial(model.shape.activation)) spread_over_domain(model, weights);
  if (model.recipe.grow.every > 0) keep_first_units(model, weights);
  return weights;
}

network::Weights adopted_weights(const Model& model, std::span<const double> weights) {
  const optim::Block fitted = model.shape.fitted();
  if (weights.size() < fitted.first) throw std::logic_error("the weights are of a smaller network");
  network::Weights own(weights.begin(), weights.size() == fitted.end()
                                            ? weights.end()
                                            : weights.begin() + fitted.first);
  own.resize(fitted.end());
  return own;
}

}  // namespace reprise::train
