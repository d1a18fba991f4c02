#include "reuse/fitter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/optim/gauss_newton.h"
#include "reprise/problem/grids.h"
#include "reprise/train/trainer.h"
#include "reprise/train/validator.h"

namespace reprise::reuse {
namespace {

/// Counts the work of Levenberg-Marquardt from its calls: each evaluation follows one solve.
class CountedLoss final : public optim::Loss {
 public:
  CountedLoss(optim::Loss& objective, const optim::LossCost& counts) : objective_(objective) {
    per_jacobian_ = counts.jacobian + optim::normal_operations(counts.rows, counts.weights);
    per_trial_ = counts.values + optim::solve_operations(counts.rows, counts.weights);
    spent = counts.values - per_trial_;  // but for the first
  }

  std::size_t lanes() const override { return 1; }
  std::span<const double> evaluate(const double* weights, double* gradient) override {
    spent += per_trial_;
    return objective_.evaluate(weights, gradient);
  }
  std::vector<double> linearize(const double* weights) override {
    spent += per_jacobian_;
    return objective_.linearize(weights);
  }
  void add_jacobian(const optim::Mask& columns, std::size_t first_row,
                    simd::Matrix& rows) override {
    objective_.add_jacobian(columns, first_row, rows);
  }

  double per_step() const { return per_jacobian_ + per_trial_; }
  double spent;

 private:
  optim::Loss& objective_;
  double per_jacobian_, per_trial_;
};

/// Beyond this steepness a unit bends between neighbouring points. tanh z is a sigmoid of 2z.
double steepness_limit(network::Activation activation) {
  return activation == network::Activation::tanh ? 1 : 2;
}

}  // namespace

Fitter::Fitter(const train::Model& target)
    : target_(target),
      objective_(target, training_grid(target.problem)),
      fitted_(objective_.parametrization() ? objective_.parametrization()->direct()
                                           : target.shape.all_weights()),
      linear_(is_linear(target.problem)),
      epoch_operations_(train::epoch_operations(target)) {}

double Fitter::counted_loss(train::Objective& objective, SourceWeights weights) {
  operations_ += objective.cost().values;
  const double loss = objective.evaluate(weights.data(), nullptr)[0];
  return std::isfinite(loss) ? loss : HUGE_VAL;
}

double Fitter::loss(SourceWeights weights) { return counted_loss(objective_, weights); }

double Fitter::unseen_loss(SourceWeights weights) {
  if (!unseen_) unseen_.emplace(target_, unseen_points(target_.problem));
  return counted_loss(*unseen_, weights);
}

void Fitter::redraw_steep_units(network::Weights& weights, const network::Weights& fresh) {
  const network::Shape& shape = target_.shape;
  const network::Layer first = shape.layer(0), second = shape.layer(1);
  if (shape.fourier.count > 0 || !fitted_.direct().touches(first.matrix()) ||
      !fitted_.direct().touches(second.matrix()))
    return;
  const std::vector<double> steepness = train::unit_steepness(target_, weights);
  operations_ += static_cast<double>(3 * first.matrix().count);
  for (std::size_t unit = 0; unit < first.units; ++unit) {
    if (steepness[unit] <= steepness_limit(shape.activation)) continue;
    std::ranges::copy(first.row(unit).of(fresh), first.row(unit).of(weights).begin());
    first.biases().of(weights)[unit] = first.biases().of(fresh)[unit];
    for (std::size_t next = 0; next < second.units; ++next) second.row(next).of(weights)[unit] = 0;
  }
}

void Fitter::refit(network::Weights& weights, Thoroughness thoroughness) {
  const auto step = [&] {
    optim::Linearization model(objective_, weights, target_.shape.output_layer().matrix());
    operations_ += model.step_operations(objective_.cost().values + model.rows() * model.columns());
    return model.damped_step(thoroughness.ridge * model.damping_scale());
  };
  if (linear_) {
    if (const auto only = step()) weights = only->from(weights);
    return;
  }
  // A start need not be a minimum, so slow progress is left to the training.
  optim::minimise(
      weights,
      {.most_steps = thoroughness.most_steps, .divisor = 2, .shortest = 1.0 / 32, .stalled = 0.8},
      [&](SourceWeights at) { return loss(at); }, step);
}

void Fitter::polish(network::Weights& weights, double gradients) {
  const double budget = gradients * objective_.cost().gradient;
  optim::ParametrizedLoss loss(fitted_, objective_, weights);
  CountedLoss counted(loss, fitted_.cost(objective_.cost()));
  if (counted.per_step() > budget) return;
  constexpr double damping = 1e-6;  // small, since a refit has brought the weights close
  const auto optimizer = optim::make_optimizer(
      {.algorithm = optim::Algorithm::lm, .damping = damping}, counted, loss.parameters());
  while (counted.spent + counted.per_step() <= budget &&
         optimizer->step() == optim::StepResult::moved) {
  }
  loss.set_weights(loss.parameters().data());
  operations_ += counted.spent;
}

double Fitter::take_epochs() { return std::exchange(operations_, 0) / epoch_operations_; }

}  // namespace reprise::reuse
