#include "reprise/optim/algorithms.h"

#include <gmock/gmock.h>

#include <cmath>

#include "support/instruction_sets.h"

namespace reprise::optim {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::Pointwise;

/// Gives one weight a fixed sequence of losses and gradients.
class Script : public Loss {
 public:
  explicit Script(std::vector<std::pair<double, double>> lines) : lines_(std::move(lines)) {}
  std::size_t lanes() const override { return 1; }
  std::span<const double> evaluate(const double* /*weights*/, double* gradient) override {
    const auto& line = lines_[std::min(next_++, lines_.size() - 1)];
    *gradient = line.second;
    return {&line.first, 1};
  }
  std::vector<double> linearize(const double*) override { return {}; }
  void add_jacobian(const Mask&, std::size_t, simd::Matrix&) override { FAIL(); }

 private:
  std::vector<std::pair<double, double>> lines_;
  std::size_t next_ = 0;
};

std::vector<double> path(Algorithm algorithm, const std::vector<std::pair<double, double>>& lines,
                         double step_scale = 1) {
  Script script(lines);
  double weight = 0;
  const auto optimizer = make_optimizer({algorithm}, script, {&weight, 1});
  optimizer->scale_first_steps(0, step_scale);
  std::vector<double> weights;
  while (weights.size() < lines.size() && optimizer->step() == StepResult::moved)
    weights.push_back(weight);
  return weights;
}

auto follows(const std::vector<double>& weights) { return Pointwise(DoubleNear(1e-9), weights); }

TEST(Rprop, VariantsDifferInWhichMovesTheyUndo) {
  // The gradient flips twice: as the loss falls, and as it rises.
  const std::vector<std::pair<double, double>> lines{{9, 3}, {8, 1e-300}, {7, -2}, {6, -2},
                                                     {7, 5}, {5, 0},      {4, 1}};
  support::for_each_instruction_set([&] {
    EXPECT_THAT(path(Algorithm::rprop_plus, lines),
                follows({-0.1, -0.22, -0.1, -0.04, -0.1, -0.1, -0.13}));
    EXPECT_THAT(path(Algorithm::irprop_minus, lines),
                follows({-0.1, -0.22, -0.22, -0.16, -0.16, -0.16, -0.19}));
    EXPECT_THAT(path(Algorithm::irprop_plus, lines),
                follows({-0.1, -0.22, -0.22, -0.16, -0.22, -0.22, -0.25}));
  });
}

TEST(Rprop, StepsStayWithinTheirBounds) {
  const std::vector<double> weights = path(Algorithm::rprop_plus, {60, {1, -1}});
  EXPECT_NEAR(weights[59] - weights[58], 50, 1e-9);
  EXPECT_THAT(path(Algorithm::rprop_plus, {{1, -1}}, 0.01), follows({0.001}));
  EXPECT_THAT(path(Algorithm::rprop_plus, {{1, -1}}, 1e-9), follows({1e-6}));
}

TEST(Rprop, AGradientThatIsNotFiniteSpoilsTheWeight) {
  EXPECT_TRUE(std::isnan(path(Algorithm::rprop_plus, {{1, HUGE_VAL}})[0]));
  EXPECT_TRUE(std::isnan(path(Algorithm::irprop_minus, {{1, std::nan("")}})[0]));
}

TEST(Adam, CorrectsTheBiasOfItsMoments) {
  const double mean = (0.09 * 2 - 0.1 * 4) / 0.19, square = (0.000999 * 4 + 0.001 * 16) / 0.001999;
  EXPECT_THAT(path(Algorithm::adam, {{1, 2}, {1, -4}}),
              follows({-1e-3, -1e-3 - 1e-3 * mean / std::sqrt(square)}));
}

/// Rosenbrock's valley, with its minimum at (1, 1).
class Valley : public Loss {
 public:
  std::size_t lanes() const override { return 1; }
  std::span<const double> evaluate(const double* w, double* gradient) override {
    last_weights = {w[0], w[1]};
    const double across = 10 * (w[1] - w[0] * w[0]), along = 1 - w[0];
    if (gradient != nullptr) {
      gradient[0] = -40 * w[0] * across - 2 * along;
      gradient[1] = 20 * across;
    }
    loss_ = across * across + along * along;
    return {&loss_, 1};
  }
  std::vector<double> linearize(const double* w) override {
    last_weights = {w[0], w[1]};
    return {10 * (w[1] - w[0] * w[0]), 1 - w[0]};
  }
  void add_jacobian(const Mask&, std::size_t, simd::Matrix& jacobian) override {
    jacobian[0][0] = -20 * last_weights[0];
    jacobian[0][1] = 10;
    jacobian[1][0] = -1;
  }

  std::vector<double> last_weights;

 private:
  double loss_ = 0;
};

TEST(SecondOrder, BothFindRosenbrocksMinimumAndStop) {
  for (const Algorithm algorithm : {Algorithm::lbfgs, Algorithm::lm}) {
    Valley valley;
    std::vector<double> weights{-1.2, 1};
    const auto optimizer = make_optimizer({algorithm}, valley, weights);
    int steps = 0;
    for (; steps < 100 && optimizer->step() == StepResult::moved; ++steps)
      EXPECT_EQ(valley.last_weights, weights);
    EXPECT_LT(steps, 100);
    EXPECT_THAT(weights, Each(DoubleNear(1, 1e-10)));
  }
}

}  // namespace
}  // namespace reprise::optim
