#include "reprise/train/plain_network.h"

#include <algorithm>
#include <cmath>

#include "reprise/expr/calculus.h"

namespace reprise::train {
namespace {

using expr::Expr;

/// The number in front of a product, or else 1.
double leading_number(const Expr& product) {
  switch (product.op()) {
    case expr::Op::constant: return product.value();
    case expr::Op::negate:
    case expr::Op::multiply:
    case expr::Op::divide: return leading_number(product.left());
    default: return 1;
  }
}

/// A quotient that changes the numbers in front, so that it reads as simply as the formula does.
Expr with_leading_numbers_over(const Expr& formula, double divisor) {
  const auto over = [&](const Expr& part) { return with_leading_numbers_over(part, divisor); };
  switch (formula.op()) {
    case expr::Op::constant: return formula.value() / divisor;
    case expr::Op::negate: return -over(formula.left());
    case expr::Op::add:
    case expr::Op::subtract:
      return Expr::apply(formula.op(), over(formula.left()), over(formula.right()));
    case expr::Op::multiply:
    case expr::Op::divide: return Expr::apply(formula.op(), over(formula.left()), formula.right());
    default: return (1 / divisor) * formula;
  }
}

/// An output of the plain network is offset + factor times that of the model's own.
struct OutputScale {
  double factor = 1, offset = 0;
};

const problem::Form& unbiased_form(const Model& model) {
  return model.output_biases ? model.output_biases->form_without : model.form;
}

/// A form is G + S F N and terms on the boundary, with all the numbers of S F in front. They are
/// read from the form, since a result file may hold one that another release made.
std::vector<OutputScale> output_scales(const Model& model) {
  std::vector<OutputScale> scales(model.shape.outputs);
  for (int k = 0; k < std::min<int>(model.shape.outputs, model.form.size()); ++k) {
    const Expr coefficient = expr::partial(unbiased_form(model)[k], {.unknown = k});
    if (leading_number(coefficient) != 0) scales[k].factor = std::abs(leading_number(coefficient));
    if (coefficient.is_constant() && model.problem.guess.empty())
      scales[k].offset = model.scales.unknown_centre[k];
  }
  return scales;
}

}  // namespace

std::vector<PlainLayer> plain_layers(const Network& network) {
  const auto& [model, scaled] = network;
  network::Weights weights = scaled;
  const network::Layer first = model.shape.input_layer(), last = model.shape.output_layer();
  for (std::size_t unit = 0; unit < first.units; ++unit) {
    for (std::size_t axis = 0; double& weight : first.row(unit).of(weights)) {
      weight /= model.scales.radius[axis];
      first.biases().of(weights)[unit] -= weight * model.scales.centre[axis++];
    }
  }
  std::vector<double> offsets;
  for (const auto& [factor, offset] : output_scales(model)) {
    for (double& weight : last.row(offsets.size()).of(weights)) weight *= factor;
    offsets.push_back(offset);
  }
  std::vector<PlainLayer> layers;
  const auto add = [&](const network::Layer& layer) {
    const std::span<const double> matrix = layer.matrix().of(weights),
                                  biases = layer.biases().of(weights);
    layers.push_back({{matrix.begin(), matrix.end()}, {biases.begin(), biases.end()}});
  };
  if (model.shape.fourier.count > 0) add(first);
  for (std::size_t index = 0; index <= model.shape.hidden.size(); ++index)
    add(model.shape.layer(index));
  layers.back().biases = model.output_biases ? model.output_biases->plain : offsets;
  return layers;
}

problem::Form plain_form(const Model& model) {
  const std::vector<OutputScale> scales = output_scales(model);
  problem::Form plain;
  for (const Expr& unknown : unbiased_form(model)) {
    Expr sum = expr::without_fields(unknown), terms;
    for (const expr::Field& field : expr::fields(unknown)) {
      const auto [factor, offset] = scales[field.unknown];
      const Expr coefficient = with_leading_numbers_over(expr::partial(unknown, field), factor);
      if (expr::total(field.orders) == 0) sum = sum - offset * coefficient;
      terms = terms + coefficient * Expr::field(field);
    }
    plain.push_back(sum + terms);
  }
  return plain;
}

network::Weights scaled_weights(const Model& model, std::span<const double> plain) {
  const network::Layer first = model.shape.input_layer(), last = model.shape.output_layer();
  network::Weights weights(plain.begin(), plain.end() - model.shape.outputs);
  for (std::size_t unit = 0; unit < first.units; ++unit) {
    for (std::size_t axis = 0; double& weight : first.row(unit).of(weights)) {
      first.biases().of(weights)[unit] += weight * model.scales.centre[axis];
      weight *= model.scales.radius[axis++];
    }
  }
  for (std::size_t output = 0; const OutputScale& scale : output_scales(model)) {
    for (double& weight : last.row(output++).of(weights)) weight /= scale.factor;
  }
  weights.resize(model.shape.weight_count());
  return weights;
}

Model with_output_biases(Model model, std::span<const double> plain) {
  const std::span<const double> biases = plain.last(model.shape.outputs);
  std::vector<Expr> outputs;
  for (int k = 0; const auto& [factor, offset] : output_scales(model)) {
    outputs.push_back(Expr::field({.unknown = k}) + (biases[k] - offset) / factor);
    ++k;
  }
  model.output_biases = {{biases.begin(), biases.end()}, model.form};
  for (Expr& unknown : model.form) unknown = expr::substitute(unknown, outputs);
  return model;
}

}  // namespace reprise::train
