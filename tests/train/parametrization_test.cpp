#include "reprise/optim/parametrization.h"

#include <gmock/gmock.h>

#include <cmath>

#include "reprise/base/random.h"
#include "reprise/problem/grids.h"
#include "reprise/train/objective.h"
#include "train/problems.h"

namespace reprise::train {
namespace {

using network::Weights;

/// The second hidden layer is frozen, and the third and fourth get corrections of rank 2.
const Recipe tuned{.hidden = {4, 3, 5, 2}, .frozen = {1}, .lora_rank = 2};

/// The weights that the parameters stand for, by the documented formula alone.
Weights weights_of(const network::Shape& shape, Weights weights,
                   std::span<const double> parameters) {
  const double* next = parameters.data();
  for (const optim::Block& block : {shape.layer(0).biases(), shape.layer(2).biases(),
                                    shape.layer(3).biases(), shape.output_layer().all()}) {
    for (double& weight : block.of(weights)) weight = *next++;
  }
  for (const network::Layer& layer : {shape.layer(2), shape.layer(3)}) {
    const double *a = next, *b = a + 2 * layer.inputs;
    for (std::size_t i = 0; i < layer.units; ++i) {
      for (std::size_t j = 0; j < layer.inputs; ++j)
        layer.row(i).of(weights)[j] += b[2 * i] * a[j] + b[2 * i + 1] * a[layer.inputs + j];
    }
    next = b + 2 * layer.units;
  }
  EXPECT_EQ(next, parameters.data() + parameters.size());
  return weights;
}

TEST(Parametrization, StartsAtTheGivenWeights) {
  const Model model = support::sample_model("system", tuned);
  Objective objective(model, training_grid(model.problem));
  const Weights start = random_weights(model.shape, 1);
  Weights weights = start;
  optim::ParametrizedLoss loss(objective.parametrization().value(), objective, weights);
  loss.evaluate(loss.parameters().data(), nullptr);
  EXPECT_EQ(weights, start);
}

TEST(Parametrization, GradientAndJacobianMatchDifferencesOfThePlainLoss) {
  const Model model = support::sample_model("system", tuned, problem::Method::penalty);
  const Model plain = support::sample_model("system", {.hidden = tuned.hidden}, model.method);
  Objective objective(model, training_grid(model.problem)),
      whole(plain, training_grid(model.problem));
  const Weights start = random_weights(model.shape, 1);
  Weights weights = start;
  optim::ParametrizedLoss loss(objective.parametrization().value(), objective, weights);
  std::vector<double> parameters(loss.parameters().size()), gradient(parameters.size());
  Random random(2);
  for (double& parameter : parameters) parameter = random.uniform(-1, 1);
  loss.evaluate(parameters.data(), gradient.data());
  const std::vector<double> residuals = loss.linearize(parameters.data());
  simd::Matrix jacobian(residuals.size(), parameters.size());
  loss.add_jacobian(optim::Block{0, parameters.size()}, 0, jacobian);

  constexpr double step = 1e-5;
  const auto moved = [&](std::size_t index, double change) {
    std::vector<double> at = parameters;
    at[index] += change;
    return whole.linearize(weights_of(model.shape, start, at).data());
  };
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const std::vector<double> above = moved(index, step), below = moved(index, -step);
    double slope = 0;
    for (std::size_t row = 0; row < residuals.size(); ++row) {
      EXPECT_NEAR(jacobian[row][index], (above[row] - below[row]) / (2 * step), 1e-7);
      slope += (above[row] * above[row] - below[row] * below[row]) / (2 * step);
    }
    EXPECT_NE(gradient[index], 0);
    EXPECT_NEAR(gradient[index], slope, 1e-7 * (1 + std::abs(slope))) << index;
  }
}

TEST(Parametrization, APopulationHasTheLossesOfItsMembers) {
  Recipe recipe{.hidden = {4}, .frozen = {0}};
  recipe.optimizer.algorithm = optim::Algorithm::cmaes;
  const Model model = support::sample_model("oscillator", recipe);
  Objective objective(model, training_grid(model.problem));
  Weights weights = random_weights(model, 1);
  optim::ParametrizedLoss loss(objective.parametrization().value(), objective, weights);
  std::vector<double> losses(11), members(4 * losses.size());
  Random random(3);
  for (double& parameter : members) parameter = random.uniform(-1, 1);
  loss.evaluate_population(members, losses);
  for (std::size_t k = 0; k < losses.size(); ++k)
    EXPECT_NEAR(losses[k], loss.evaluate(&members[4 * k], nullptr)[0], 1e-10 * losses[k]);
}

}  // namespace
}  // namespace reprise::train
