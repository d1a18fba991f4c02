#include <gmock/gmock.h>

#include <cmath>

#include "reprise/base/random.h"
#include "reprise/base/threads.h"
#include "reprise/problem/grids.h"
#include "reprise/reference/legendre.h"
#include "reprise/train/basis.h"
#include "reprise/train/residuals.h"
#include "reprise/train/windows.h"
#include "train/problems.h"

namespace reprise::train {
namespace {

using expr::Expr;
using network::Activation;
using ::testing::DoubleNear;
using ::testing::Pointwise;

/// Compares the first unknown and the equations with what the kernels of training give.
void expect_values_of_training(const Model& model, const network::Weights& weights,
                               const problem::Points& points) {
  std::vector formulas{Expr::field({})};
  for (const problem::Statement& equation : model.problem.equations)
    formulas.push_back(equation.formula);
  const auto values = evaluate(model, weights, formulas, points);
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    Residuals residuals(model, {{formulas[i], points}}, Lanes::one);
    residuals.evaluate(weights.data(), nullptr);
    const double size = std::sqrt(residuals.sum_of_squares(0)[0]);
    EXPECT_THAT(values[i], Pointwise(DoubleNear(1e-12 * size), residuals.values(0)));
  }
}

TEST(Evaluate, AgreesWithTrainingForEveryKindOfNetwork) {
  const std::vector<Recipe> recipes{
      {},
      {.hidden = {13}, .activation = Activation::tanh},
      {.hidden = {7}, .activation = Activation::sin},
      {.hidden = {5, 4}, .activation = Activation::sin},
      {.hidden = {5}, .activation = Activation::tanh, .fourier = {.count = 2}},
      {.hidden = {4}, .activation = Activation::gaussian}};
  for (const auto& [name, text] : support::sample_problems) {
    for (const Recipe& recipe : recipes) {
      SCOPED_TRACE(name + " " + std::to_string(&recipe - recipes.data()));
      const Model model = support::sample_model(name, recipe);
      const network::Weights weights = random_weights(model, 3);
      expect_values_of_training(model, weights, training_grid(model.problem));
      expect_values_of_training(model, weights, model.problem.domain.scattered(141));
    }
  }
}

TEST(Evaluate, AgreesWithTrainingForABasis) {
  const Model model = support::sample_model("nonlinear_neumann");
  const network::Weights first = random_weights(model, 1), second = random_weights(model, 2);
  const Model combined =
      with_basis(model, basis_of(model.shape, std::array{std::span(first), std::span(second)}));
  expect_values_of_training(combined, {0.3, -1.2, 0.7}, training_grid(model.problem));
}

TEST(Evaluate, APointsBitsDependNeitherOnTheOthersNorOnTheThreads) {
  for (const std::vector<int>& hidden : {std::vector{10}, std::vector{6, 6}}) {
    const Model model = support::sample_model("nonlinear_neumann", {.hidden = hidden});
    const network::Weights weights = random_weights(model, 1);
    const problem::Points grid =
        model.problem.domain.grid(std::array{101, 103}, problem::GridKind::uniform);
    const std::array formulas{model.problem.equations[0].formula};
    const auto all = evaluate(model, weights, formulas, grid);
    for (std::size_t i = 0; i < grid.size(); i += 743)
      EXPECT_EQ(evaluate(model, weights, formulas, problem::Points({grid[i]}))[0][0], all[0][i]);
    set_thread_count(2);
    EXPECT_TRUE(evaluate(model, weights, formulas, grid) == all);
    set_thread_count(1);
  }
}

TEST(Evaluate, SumsTheSeriesOfEachWindow) {
  constexpr std::size_t units = 5, terms = 4;
  const Model plain = support::sample_model("potential", {.hidden = {units}, .scale = false},
                                            problem::Method::penalty);
  const network::Weights weights = random_weights(plain, 1);
  Windows windows{1, {0, 0.25, 0.5, 1}, std::vector<double>(3 * terms * units)};
  Random random(1);
  for (double& entry : windows.series) entry = random.uniform(-1, 1);
  Model model = plain;
  model.windows = std::make_shared<const Windows>(windows);

  const std::array<expr::Orders, 4> all_orders{{{}, {2, 0}, {0, 1}, {1, 2}}};
  std::vector<Expr> formulas(all_orders.size());
  for (std::size_t i = 0; i < formulas.size(); ++i)
    formulas[i] = Expr::field({0, all_orders.at(i)});
  for (const auto& points : {training_grid(plain.problem), plain.problem.domain.scattered(40)}) {
    const auto values = evaluate(model, weights, formulas, points);
    for (std::size_t i = 0; i < formulas.size() * points.size(); ++i) {
      const expr::Orders& orders = all_orders.at(i / points.size());
      const double x = points[i % points.size()][0], time = points[i % points.size()][1];
      const std::size_t window = time < 0.25 ? 0 : time < 0.5 ? 1 : 2;
      const double start = windows.edges[window], radius = (windows.edges[window + 1] - start) / 2;
      std::array<double, terms> polynomials{};
      reference::legendre((time - start) / radius - 1, orders[1], polynomials);
      const simd::Matrix of_units =
          unit_values(plain, weights, {orders[0]}, problem::Points({expr::Point{x}}));
      double sum = 0;
      for (std::size_t k = 0; k < terms * units; ++k) {
        sum += polynomials.at(k / units) * of_units[0][k % units] *
               windows.series[window * terms * units + k];
      }
      EXPECT_NEAR(values[i / points.size()][i % points.size()], sum / std::pow(radius, orders[1]),
                  1e-11);
    }
  }
}

}  // namespace
}  // namespace reprise::train
