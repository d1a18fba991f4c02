#include "reprise/train/objective.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"
#include "support/instruction_sets.h"
#include "train/problems.h"
#include "train/scalar.h"

namespace reprise::train {
namespace {

using network::Activation;
using network::Weights;
using problem::Method;

struct Evaluation {
  double loss, e_de, e_bc;
  std::vector<double> gradient;

  bool operator==(const Evaluation&) const = default;
};

/// With the weights in the last lane, and others beside them.
Evaluation evaluate(const Model& model, const Weights& weights, Lanes kind, double others = 1) {
  Objective objective(model, training_grid(model.problem), kind);
  const std::size_t lanes = objective.lanes(), last = lanes - 1;
  simd::Buffer all(weights.size() * lanes), gradient(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = i % lanes == last ? weights[i / lanes] : others * std::sin(static_cast<double>(i));
  }
  objective.evaluate(all.data(), gradient.data());
  Evaluation result{objective.loss(last), objective.e_de(last), objective.e_bc(last), {}};
  for (std::size_t i = last; i < all.size(); i += lanes) result.gradient.push_back(gradient[i]);
  return result;
}

/// Of the scalar loss, by central differences.
std::vector<double> difference_gradient(const Model& model, Weights weights, double step) {
  std::vector<double> gradient;
  for (double& weight : weights) {
    const double centre = weight, high = centre + step, low = centre - step;
    weight = high;
    const double above = support::scalar_loss(model, weights).total;
    weight = low;
    gradient.push_back((above - support::scalar_loss(model, weights).total) / (high - low));
    weight = centre;
  }
  return gradient;
}

/// The largest difference, relative to the largest entry.
double gap(const std::vector<double>& got, const std::vector<double>& want) {
  double difference = 0, size = 0;
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (std::isnan(got.at(i))) return HUGE_VAL;
    difference = std::max(difference, std::abs(got[i] - want[i]));
    size = std::max(size, std::abs(want[i]));
  }
  return difference / size;
}

constexpr double gradient_tolerance = 1e-6;

void expect_scalar_results(const Model& model, const Weights& weights, double tolerance) {
  const support::ScalarLoss want = support::scalar_loss(model, weights);
  const std::vector<double> gradient = difference_gradient(model, weights, 1e-5);
  support::for_each_instruction_set([&] {
    for (const Lanes lanes : {Lanes::one, Lanes::all}) {
      const Evaluation got = evaluate(model, weights, lanes);
      EXPECT_NEAR(got.loss, want.total, tolerance * want.total);
      EXPECT_NEAR(got.e_de, want.e_de, tolerance * want.e_de);
      EXPECT_NEAR(got.e_bc, want.e_bc, tolerance * want.e_bc);
      EXPECT_LT(gap(got.gradient, gradient), gradient_tolerance);
    }
  });
}

/// Calls `check` with each sample problem under each method.
template <typename Check>
void for_each_model(const Recipe& recipe, const Check& check) {
  for (const auto& entry : support::sample_problems) {
    for (const Method method : {Method::penalty, Method::trial}) {
      SCOPED_TRACE(entry.first + (method == Method::trial ? ", trial" : ", penalty"));
      check(support::sample_model(entry.first, recipe, method));
    }
  }
}

Recipe recipe_of(std::vector<int> hidden, Activation activation) {
  Recipe recipe;
  recipe.hidden = std::move(hidden);
  recipe.activation = activation;
  return recipe;
}

class Networks : public ::testing::TestWithParam<Recipe> {};

INSTANTIATE_TEST_SUITE_P(Objective, Networks,
                         ::testing::Values(recipe_of({3}, Activation::sigmoid),
                                           recipe_of({2}, Activation::tanh),
                                           recipe_of({2, 1, 2}, Activation::tanh),
                                           recipe_of({2, 2}, Activation::sin),
                                           recipe_of({2}, Activation::gaussian),
                                           recipe_of({2}, Activation::multiquadric)),
                         [](const auto& info) { return std::to_string(info.index); });

TEST_P(Networks, LossAndGradientMatchTheScalarReference) {
  for_each_model(GetParam(), [](const Model& model) {
    expect_scalar_results(model, random_weights(model.shape, 1), 1e-11);
  });
}

TEST_P(Networks, JacobianGivesTheLossAndGradient) {
  for_each_model(GetParam(), [](const Model& model) {
    const Weights weights = random_weights(model.shape, 2);
    const Evaluation want = evaluate(model, weights, Lanes::one);
    Objective objective(model, training_grid(model.problem));
    const network::Layer first = model.shape.layer(0), last = model.shape.output_layer();
    for (const optim::Mask& mask :
         std::vector<optim::Mask>{model.shape.all_weights(), last.matrix(),
                                  optim::Mask({first.biases(), last.row(0)})}) {
      std::vector<double> residuals = objective.linearize(weights.data());
      simd::Matrix jacobian(residuals.size(), mask.count());
      objective.add_jacobian(mask, 0, jacobian);
      double loss = 0;
      for (double& residual : residuals) loss += std::pow(std::exchange(residual, 2 * residual), 2);
      EXPECT_NEAR(loss, want.loss, 1e-13 * want.loss);
      EXPECT_LT(gap(transposed_times(jacobian, residuals), mask.gather(want.gradient)), 1e-12);
    }
  });
}

TEST_P(Networks, BitsAreTheSameOnEveryInstructionSetThatFuses) {
  for_each_model(GetParam(), [](const Model& model) {
    const Weights weights = random_weights(model.shape, 3);
    const Evaluation best = evaluate(model, weights, Lanes::all);
    support::for_each_instruction_set([&] {
      if (!simd::has_fused_multiply_add()) return;
      EXPECT_TRUE(evaluate(model, weights, Lanes::all, 2) == best);
    });
  });
}

TEST(Residuals, GiveTheSlopeOnAFaceWhenAllItsPointsLieThere) {
  const Model model = support::sample_model("nonlinear_neumann");
  const expr::Expr slope = expr::Expr::field({0, {0, 1}});
  const problem::Points on_face({expr::Point{0.3, 2}});
  Residuals residuals(model, {{slope, on_face}}, Lanes::one);
  residuals.evaluate(random_weights(model, 0).data(), nullptr);
  EXPECT_NEAR(residuals.values(0)[0], std::sin(0.3 * M_PI), 1e-12);
}

TEST(Objective, WeightedPointsWeighTheLossItsGradientAndItsJacobian) {
  const Model model = support::sample_model("nonlinear_neumann");
  const Weights weights = random_weights(model.shape, 8);
  const expr::Expr equation = model.problem.equations[0].formula;
  const problem::Points first({{0.3, 0.4}}), second({{0.8, 1.5}});
  Residuals apart(model, {{equation, first, 4}, {equation, second, 9}}, Lanes::one);
  Residuals together(model,
                     {{equation, problem::Points({first[0], second[0]}).with_weights({2, 3}), 1}},
                     Lanes::one);
  std::vector<double> want(weights.size()), got(weights.size());
  const double loss = apart.evaluate(weights.data(), want.data())[0];
  EXPECT_NEAR(together.evaluate(weights.data(), got.data())[0], loss, 1e-13 * loss);
  EXPECT_LT(gap(got, want), 1e-13);
  std::vector<double> residuals = together.linearize(weights.data());
  simd::Matrix jacobian(residuals.size(), weights.size());
  together.add_jacobian(model.shape.all_weights(), 0, jacobian);
  for (double& residual : residuals) residual *= 2;
  EXPECT_LT(gap(transposed_times(jacobian, residuals), want), 1e-13);
}

/// Weights that keep the units of wide layers out of saturation.
Weights moderate_weights(const network::Shape& shape, std::uint64_t seed) {
  Weights weights = random_weights(shape, seed);
  for (std::size_t index = 0; index <= shape.hidden.size(); ++index) {
    const network::Layer layer = shape.layer(index);
    for (double& weight : layer.matrix().of(weights)) weight *= std::sqrt(3.0 / layer.inputs);
  }
  return weights;
}

TEST(Objective, EveryBlockOfADeepWideNetworkHasTheGradientOfTheScalarReference) {
  for (const auto& [name, activation] :
       {std::pair("nonlinear_neumann", Activation::tanh), std::pair("beam", Activation::sin)}) {
    const Model model = support::sample_model(name, recipe_of({20, 33, 17}, activation));
    const Weights weights = moderate_weights(model.shape, 1);
    const std::vector<double> gradient = evaluate(model, weights, Lanes::one).gradient;
    for (std::size_t index = 0; index <= model.shape.hidden.size(); ++index) {
      const network::Layer layer = model.shape.layer(index);
      for (const optim::Mask block : {layer.matrix(), layer.biases()}) {
        if (block.count() == 0) continue;
        const std::vector<double> direction = block.gather(random_weights(model.shape, 9));
        const auto loss_at = [&](double step) {
          Weights moved = weights;
          block.add_scaled(step, direction, moved);
          return support::scalar_loss(model, moved).total;
        };
        const double want = (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6;
        EXPECT_NEAR(simd::dot(block.count(), block.gather(gradient).data(), direction.data()), want,
                    gradient_tolerance * std::abs(want))
            << name << ", layer " << index;
      }
    }
  }
}

TEST(Objective, TheGradientCheckCatchesAPlantedMistake) {
  const Model model = support::sample_model("potential", recipe_of({3}, Activation::sigmoid));
  const Weights weights = random_weights(model.shape, 1);
  const std::vector<double> want = difference_gradient(model, weights, 1e-5);
  const std::vector<double> right = evaluate(model, weights, Lanes::all).gradient;
  EXPECT_LT(gap(right, want), gradient_tolerance);
  for (std::size_t i = 0; i < right.size(); ++i) {
    std::vector<double> wrong = right;
    wrong[i] *= 1.01;
    EXPECT_GT(gap(wrong, want), gradient_tolerance) << "weight " << i;
  }
}

TEST(Objective, WeightsInTheThousandsMatchTheScalarReference) {
  // Each factor of exp(-z) overflows, but z is moderate along the diagonal x = y.
  for (const Activation activation : {Activation::sigmoid, Activation::tanh, Activation::sin}) {
    for (const double steep : {150.0, 600.0, 3000.0, 50000.0}) {
      Recipe recipe = recipe_of({3}, activation);
      recipe.scale = false;
      const Model model = support::sample_model("potential", recipe);
      Weights weights = random_weights(model.shape, 4);
      weights[0] = steep;
      weights[1] = -steep;
      weights[7] = -steep;
      SCOPED_TRACE(steep);
      expect_scalar_results(model, weights, 1e-9);
    }
  }
}

TEST(Objective, OtherLanesChangeNoBit) {
  const Model model = support::sample_model("potential");
  const Weights weights = random_weights(model.shape, 5);
  for (const double others : {300.0, 1e4, HUGE_VAL, std::nan("")}) {
    EXPECT_TRUE(evaluate(model, weights, Lanes::all, others) ==
                evaluate(model, weights, Lanes::all));
  }
}

TEST(Objective, AWeightThatIsNotANumberShows) {
  for (const Activation activation : {Activation::sigmoid, Activation::sin}) {
    const Model model = support::sample_model("potential", recipe_of({2}, activation));
    for (std::size_t i = 0; i < model.shape.weight_count(); ++i) {
      Weights weights = random_weights(model.shape, 6);
      weights[i] = std::nan("");
      EXPECT_TRUE(std::isnan(evaluate(model, weights, Lanes::all).loss));
      EXPECT_TRUE(std::isnan(evaluate(model, weights, Lanes::one).loss));
    }
  }
}

TEST(Objective, BothKernelsAgreeOnWideNetworksAndLargeGrids) {
  // Large enough that neither keeps its activations for backpropagation.
  problem::Problem problem = support::problem_from(support::sample_problems.at("potential"));
  problem.points = {61, 57};
  const Model model = make_model(problem, recipe_of({67}, Activation::tanh), Method::trial);
  const Weights weights = random_weights(model.shape, 7);
  const Evaluation shallow = evaluate(model, weights, Lanes::all);
  const Evaluation layered = evaluate(model, weights, Lanes::one);
  EXPECT_NEAR(shallow.loss, layered.loss, 1e-12 * layered.loss);
  EXPECT_LT(gap(shallow.gradient, layered.gradient), 1e-11);
}

}  // namespace
}  // namespace reprise::train
