// What is particular to the deep kernel: tiles, threads, precision, masks and joined components.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "reprise/base/threads.h"
#include "reprise/optim/gauss_newton.h"
#include "reprise/train/objective.h"
#include "support/instruction_sets.h"
#include "train/problems.h"
#include "train/scalar.h"

namespace reprise::train {
namespace {

using network::Precision;

Model deep_model(const std::string& keys, std::vector<int> hidden,
                 network::Activation activation = network::Activation::tanh,
                 problem::Method method = problem::Method::trial) {
  Recipe recipe;
  recipe.hidden = std::move(hidden);
  recipe.activation = activation;
  return make_model(support::problem_from(keys), recipe, method);
}

network::Weights small_weights(const Model& model) {
  network::Weights weights = network::random_weights(model.shape, 1);
  for (double& weight : weights) weight /= 2;
  return weights;
}

/// The gradient, with the loss after it.
std::vector<double> gradient_and_loss(const Model& model, const Mode& mode = {}) {
  const network::Weights weights = small_weights(model);
  std::vector<double> result(weights.size());
  Objective objective(model, training_grid(model.problem), mode);
  result.push_back(objective.evaluate(weights.data(), result.data())[0]);
  return result;
}

Mode mode_of(Precision precision) {
  Mode mode;
  mode.precision = precision;
  return mode;
}

double relative_distance(std::span<const double> got, std::span<const double> want) {
  double difference = 0, size = 0;
  for (std::size_t i = 0; i < want.size(); ++i) {
    difference += std::pow(got[i] - want[i], 2);
    size += std::pow(want[i], 2);
  }
  return std::sqrt(difference / size);
}

std::string on_a_square(const std::string& equation) {
  return "unknowns = ['u']\ndomain = ['0 <= x <= 1', '0 <= t <= 2']\npoints = [4, 3]\n"
         "conditions = ['u(x, 0) = x']\nequations = ['" +
         equation + "']";
}

TEST(DeepKernel, NoBitDependsOnThreadsOrVectorWidth) {
  for (const int side : {23, 101}) {  // a tile in each chunk, and several
    Model model = deep_model(support::sample_problems.at("nonlinear_neumann"), {17, 23});
    model.problem.points = {side, side};
    for (const Precision precision : {Precision::float64, Precision::float32}) {
      const auto results = [&] {
        std::vector<double> all = gradient_and_loss(model, mode_of(precision));
        if (side > 23) return all;
        Objective objective(model, training_grid(model.problem), mode_of(precision));
        const optim::Linearization linear(objective, small_weights(model),
                                          model.shape.all_weights());
        std::ranges::copy(linear.damped_step(1).value().change, std::back_inserter(all));
        return all;
      };
      const std::vector<double> want = results();
      set_thread_count(2);
      support::for_each_instruction_set([&] {
        if (!simd::has_fused_multiply_add()) return;
        EXPECT_EQ(results(), want);
      });
      set_thread_count(1);
    }
  }
}

TEST(DeepKernel, SinglePrecisionAgreesToItsRounding) {
  for (const auto& [name, keys] : support::sample_problems) {
    for (const auto activation :
         {network::Activation::sigmoid, network::Activation::tanh, network::Activation::sin}) {
      const Model model = deep_model(keys, {9, 7}, activation);
      const double distance = relative_distance(
          gradient_and_loss(model, mode_of(Precision::float32)), gradient_and_loss(model));
      EXPECT_LT(distance, 2e-5) << name;
      EXPECT_GT(distance, 1e-10) << name;
    }
  }
}

TEST(DeepKernel, SinglePrecisionTakesUnitsThatItCannotHold) {
  const Model model = deep_model(R"toml(
    unknowns = ["u"]
    domain = ["0 <= x <= 1e-12"]
    equations = ["u'''' = 1e3*u*u'''"]
    conditions = ["u(0) = 1e-40", "u'(0) = 0", "u''(0) = 0", "u'''(0) = 0"])toml",
                                 {6, 6});
  EXPECT_LT(relative_distance(gradient_and_loss(model, mode_of(Precision::float32)),
                              gradient_and_loss(model)),
            1e-4);
}

TEST(DeepKernel, EveryKindOfJetMatchesTheScalarReference) {
  for (const char* equation :
       {"u_t + 3*u_x = 0", "u_t + x*u_x = 0", "u_t + u*u_x = 0", "u_t + u*u_x = u_xx/9",
        "u_t^2 = u_xx", "u_t = (1 + x*t)*u_xx", "u_t = u*u_xx + u_tt^2", "u_t + u*u_x = u_xxx",
        "u_t + u*u_x + u_xx + u_xxxx = 0", "u_t = u_xxxx + 2*u_xxtt + x*u_tttt"}) {
    for (const auto activation : {network::Activation::tanh, network::Activation::sin}) {
      SCOPED_TRACE(equation);
      const Model model = deep_model(on_a_square(equation), {3, 4}, activation);
      const std::vector<double> got = gradient_and_loss(model);
      const network::Weights direction = network::random_weights(model.shape, 2);
      const auto loss_at = [&](double step) {
        network::Weights weights = small_weights(model);
        optim::Mask(model.shape.all_weights()).add_scaled(step, direction, weights);
        return support::scalar_loss(model, weights).total;
      };
      EXPECT_NEAR(got.back(), loss_at(0), 1e-11 * got.back());
      const double slope = (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6;
      EXPECT_NEAR(std::inner_product(direction.begin(), direction.end(), got.begin(), 0.0), slope,
                  1e-6 * std::abs(slope));
    }
  }
}

TEST(DeepKernel, CarriesAsFewComponentsAsTheEquationAllows) {
  // In wide layers the products are nearly all the work, and each component has its own.
  const auto components = [](const std::string& equation) {
    const Model model = deep_model(on_a_square(equation), {400, 400});
    const optim::LossCost cost = Objective(model, training_grid(model.problem)).cost();
    return std::lround(cost.values / cost.rows / (2 * cost.weights));
  };
  EXPECT_EQ(components("u_t + 3*u_x = 0"), 2);
  EXPECT_EQ(components("u_t + x*u_x = 0"), 2);
  EXPECT_EQ(components("u_t + u*u_x = u_xx/9"), 3);
  EXPECT_EQ(components("u_t = (1 + x*t)*u_xx"), 3);
  EXPECT_EQ(components("u_t + u*u_x = u_xxx"), 4);
  EXPECT_EQ(components("u_tt = u_xx"), 4);
}

TEST(DeepKernel, FrozenLayersHaveNoGradientAndCostNoBackpropagation) {
  const Model model = deep_model(support::sample_problems.at("nonlinear_neumann"), {20, 20, 20});
  const std::vector<double> whole = gradient_and_loss(model);
  Mode mode;
  for (const optim::Mask& mask :
       {optim::Mask({model.shape.layer(0).biases(), model.shape.layer(2).matrix()}),
        optim::Mask(model.shape.output_layer().all())}) {
    mode.trained = mask;
    std::vector<double> want = whole;
    mask.clear_others(std::span(want).first(model.shape.weight_count()));
    EXPECT_EQ(gradient_and_loss(model, mode), want);
  }
  const optim::LossCost cost = Objective(model, training_grid(model.problem), mode).cost();
  EXPECT_LT(cost.gradient, 1.05 * cost.values);
}

TEST(DeepKernel, BlocksOfRowsGiveTheWholeJacobian) {
  Model model = deep_model(support::sample_problems.at("system"), {5, 4}, network::Activation::tanh,
                           problem::Method::penalty);
  model.problem.points = {300};
  const network::Weights weights = small_weights(model);
  Objective objective(model, training_grid(model.problem));
  std::vector<double> gradient =
      optim::Linearization(objective, weights, model.shape.all_weights()).slope();
  for (double& entry : gradient) entry *= 2;
  EXPECT_LT(relative_distance(gradient_and_loss(model), gradient), 1e-12);
}

TEST(ShallowKernel, AgreesWithTheDeepOneOnScatteredPoints) {
  for (const auto activation : {network::Activation::sigmoid, network::Activation::tanh}) {
    for (const double steepness : {1.0, 3000.0}) {
      const Model model = deep_model(support::sample_problems.at("potential"), {7}, activation);
      network::Weights weights = small_weights(model);
      weights[0] *= steepness;
      const problem::Points points = model.problem.domain.scattered(301);
      Objective deep(model, points), shallow(model, points, Lanes::all);
      simd::Buffer all;
      for (const double weight : weights) all.insert(all.end(), shallow.lanes(), weight);
      std::vector<double> want(weights.size()), got(all.size());
      const double loss = deep.evaluate(weights.data(), want.data())[0];
      EXPECT_NEAR(shallow.evaluate(all.data(), got.data())[0], loss, 1e-9 * loss);
      EXPECT_LT(relative_distance(simd::lane_of(got, 0, shallow.lanes()), want), 1e-9);
    }
  }
}

}  // namespace
}  // namespace reprise::train
