#include "fitter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gauss_newton.h"
#include "reprise/problem/grids.h"
#include "reprise/train/trainer.h"
#include "reprise/train/validator.h"

namespace reprise::reuse {
namespace {

/// Counts the work of Levenberg-Marquardt from its calls: each evaluation follows one solve.
class CountedLoss final : public optim::Loss {
 public:
  CountedLoss(train::Objective& objective, double weights) : objective_(objective) {
    const auto rows = static_cast<double>(objective.rows());
    const train::Operations counts = objective.residuals().operations();
    per_jacobian_ = counts.jacobian + normal_operations(rows, weights);
    per_trial_ = counts.values + solve_operations(rows, weights);
    spent = counts.values - per_trial_;  // but for the first
  }

  std::size_t lanes() const override { return 1; }
  std::span<const double> evaluate(const double* weights, double* gradient) override {
    spent += per_trial_;
    return objective_.evaluate(weights, gradient);
  }
  void linearize(const double* weights, std::vector<double>& residuals,
                 simd::Matrix& jacobian) override {
    spent += per_jacobian_;
    objective_.linearize(weights, residuals, jacobian);
  }

  double per_step() const { return per_jacobian_ + per_trial_; }
  double spent;

 private:
  train::Objective& objective_;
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
      linear_(is_linear(target.problem)),
      epoch_operations_(train::epoch_operations(target)) {}

double Fitter::counted_loss(train::Objective& objective, SourceWeights weights) {
  operations_ += objective.residuals().operations().values;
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
  const std::size_t inputs = shape.inputs;
  const std::size_t units = shape.hidden[0];
  const std::size_t next_units = shape.hidden.size() > 1 ? shape.hidden[1] : shape.outputs;
  const std::vector<double> steepness = train::unit_steepness(target_, weights);
  operations_ += static_cast<double>(3 * units * inputs);
  for (std::size_t unit = 0; unit < units; ++unit) {
    if (steepness[unit] <= steepness_limit(shape.activation)) continue;
    std::copy_n(&fresh[unit * inputs], inputs, &weights[unit * inputs]);
    weights[units * inputs + unit] = fresh[units * inputs + unit];
    for (std::size_t next = 0; next < next_units; ++next) {
      weights[(inputs + 1 + next) * units + unit] = 0;
    }
  }
}

void Fitter::refit(network::Weights& weights, Thoroughness thoroughness) {
  constexpr int most_halvings = 6;
  double before = linear_ ? 0 : loss(weights);
  for (int count = 0; count < thoroughness.most_steps; ++count) {
    const GaussNewtonStep step(objective_, weights, network::Layers::output, thoroughness.ridge);
    operations_ += step.operations;
    if (linear_) {
      weights = step.applied(weights);
      return;
    }
    double after = before;
    for (int halvings = 0; halvings < most_halvings && after == before; ++halvings) {
      network::Weights moved = step.applied(weights, std::ldexp(1.0, -halvings));
      after = std::min(before, loss(moved));
      if (after < before) weights = std::move(moved);
    }
    if (!(after < 0.8 * before)) return;
    before = after;
  }
}

void Fitter::polish(network::Weights& weights, double gradients) {
  const double budget = gradients * objective_.residuals().operations().gradient;
  CountedLoss counted(objective_, static_cast<double>(weights.size()));
  if (counted.per_step() > budget) return;
  const auto optimizer =
      optim::make_optimizer({.algorithm = optim::Algorithm::lm, .damping = 1e-6}, counted, weights);
  while (counted.spent + counted.per_step() <= budget && optimizer->step()) {
  }
  operations_ += counted.spent;
}

double Fitter::take_epochs() { return std::exchange(operations_, 0) / epoch_operations_; }

}  // namespace reprise::reuse
