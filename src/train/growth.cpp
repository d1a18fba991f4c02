#include "reprise/train/growth.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reprise/optim/gauss_newton.h"
#include "train/block.h"

namespace reprise::train {

Growth::Growth(const Model& model, const problem::Points& interior)
    : hidden_(model.shape.layer(0)),
      output_(model.shape.output_layer()),
      fitted_(model.shape.fitted()),
      radial_(is_radial(model.shape.activation)),
      first_units_(std::min<std::size_t>(model.recipe.grow.from, hidden_.units)),
      every_(model.recipe.grow.every),
      equation_scales_(model.scales.equation) {
  inputs_.assign(interior.list().begin(), interior.list().end());
  to_inputs(inputs_, model.scales);
}

std::size_t Growth::units_in(std::span<const double> weights) const {
  std::size_t units = first_units_;
  for (std::size_t i = 0; const double weight : output_.matrix().of(weights)) {
    if (weight != 0) units = std::max(units, i % hidden_.units + 1);
    ++i;
  }
  return units;
}

optim::Mask Growth::weights_of(std::size_t units) const {
  std::vector<optim::Block> blocks{{hidden_.first, units * hidden_.inputs},
                                   {hidden_.biases().first, units}};
  for (std::size_t k = 0; k < output_.units; ++k) blocks.push_back({output_.row(k).first, units});
  if (fitted_.count > 0) blocks.push_back(fitted_);
  return optim::Mask(std::move(blocks));
}

const expr::Point& Growth::worst_point(const Residuals& loss) const {
  std::vector<double> squares(inputs_.size());
  for (std::size_t equation = 0; equation < equation_scales_.size(); ++equation) {
    for (std::size_t i = 0; const double residual : loss.values(equation))
      squares[i++] += std::pow(residual / equation_scales_[equation], 2);
  }
  return inputs_[std::ranges::max_element(squares) - squares.begin()];
}

void Growth::add_unit(std::size_t unit, Residuals& loss, std::span<double> weights) const {
  const double before = loss.evaluate(weights.data(), nullptr)[0];
  double lowest = HUGE_VAL;
  const expr::Point point = worst_point(loss);
  std::vector<optim::Block> outgoing(output_.units);
  for (std::size_t k = 0; k < outgoing.size(); ++k) outgoing[k] = {output_.row(k).first + unit, 1};

  // The widths to try are multiples of the one that the seed drew.
  const network::Weights drawn(weights.begin(), weights.end());
  for (const double size : {4.0, 2.0, 1.0, 0.5, 0.25}) {
    network::Weights trial = drawn;
    const std::span<double> row = hidden_.row(unit).of(trial);
    double& bias = hidden_.biases().of(trial)[unit];
    if (radial_) {
      std::copy_n(point.begin(), row.size(), row.begin());
      bias *= size;
    } else {
      for (double& slope : row) slope /= size * size;
      bias = -std::inner_product(row.begin(), row.end(), point.begin(), 0.0);
    }
    constexpr double ridge = 1e-12;  // for an output that no equation feels here
    const optim::Linearization linear(loss, trial, optim::Mask(outgoing));
    double reached = before;
    if (const auto step = linear.damped_step(ridge * linear.damping_scale())) {
      network::Weights fitted = step->from(trial);
      reached = std::min(before, loss.evaluate(fitted.data(), nullptr)[0]);
      if (reached < before) trial = std::move(fitted);
    }
    if (reached < lowest) {
      lowest = reached;
      std::ranges::copy(trial, weights.begin());
    }
  }
}

}  // namespace reprise::train
