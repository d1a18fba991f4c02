#include <cmath>

#include "optim/function.h"
#include "support/instruction_sets.h"

namespace reprise::support {
namespace {

using optim::StepResult;
const optim::Settings broyden{optim::Algorithm::ssbroyden};

Vector times(const Square& matrix, const Vector& x) {
  Vector product;
  for (const Vector& row : matrix) product.push_back(dot(row, x));
  return product;
}

/// The update as published, on a full matrix. Without scaling it is BFGS.
void update_inverse(Square& inverse, const Vector& s, const Vector& y, double s_b_s, bool scaled) {
  const Vector z = times(inverse, y);
  const double ys = dot(y, s), yz = dot(y, z), h = yz / ys, b = s_b_s / ys, a = b * h - 1;
  const double r = std::min(1.0, h * (1 - std::sqrt(std::abs(a) / (1 + a))));
  const double theta = scaled ? std::max((r - 1) / a, std::min(1 / r, (1 - b) / b)) : 0;
  const double sigma = 1 + a * theta, m = std::min(1.0, 1 / b);
  const double q = std::pow(std::abs(sigma), 1 / (1 - double(s.size())));
  const double tau = !scaled ? 1 : theta <= 0 ? std::min(m * q, sigma) : m * std::min(q, 1 / theta);
  const Vector v = combine(1 / ys, s, -1 / yz, z);
  for (std::size_t i = 0; i < s.size(); ++i) {
    for (std::size_t j = 0; j < s.size(); ++j) {
      inverse[i][j] =
          (inverse[i][j] - z[i] * z[j] / yz + (1 - theta) / sigma * yz * v[i] * v[j]) / tau +
          s[i] * s[j] / ys;
    }
  }
}

Vector uneven_start() {
  Vector weights(19);  // two whole tiles, and part of a third
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = std::cos(double(i * i));
  return weights;
}

/// The largest relative distance of 40 steps from -length H g. The loss changes half way.
double distance_from_published_steps(bool scaled) {
  Vector weights = uneven_start();
  Square inverse = identity(weights.size());
  Vector saved;
  double worst = 0;
  for (const double goal : {1.0, 0.7}) {
    Function valleys = chained_valleys(weights.size(), goal);
    const auto optimizer = make_optimizer(broyden, valleys, weights);
    if (!saved.empty()) optimizer->restore(0, saved);
    for (int step = 0; step < 20; ++step) {
      const Vector before(weights.begin(), weights.end());
      EXPECT_EQ(optimizer->step(), StepResult::moved);
      EXPECT_EQ(valleys.visited.back(), weights);
      const auto [old_value, g] = valleys.at(before);
      const auto [value, next_g] = valleys.at(weights);
      const Vector s = combine(1, weights, -1, before), ascent = times(inverse, g);
      EXPECT_LE(value, old_value + 1e-4 * dot(g, s));
      EXPECT_LE(std::abs(dot(next_g, s)), -0.9 * dot(g, s));
      const double length = -dot(s, ascent) / dot(ascent, ascent);
      const Vector miss = combine(1, s, length, ascent);
      worst = std::max(worst, std::sqrt(dot(miss, miss) / dot(s, s)));
      update_inverse(inverse, s, combine(1, next_g, -1, g), -length * dot(s, g), scaled);
    }
    saved = optimizer->save(0);
  }
  return worst;
}

TEST(Broyden, TakesThePublishedStepsAndKeepsItsMatrixWhenTheLossChanges) {
  for_each_instruction_set([] { EXPECT_LT(distance_from_published_steps(true), 1e-7); });
  EXPECT_GT(distance_from_published_steps(false), 0.1);
}

TEST(Broyden, ReachesAMinimumAndStops) {
  for (const std::size_t count : {2, 19}) {
    Function valleys = chained_valleys(count);
    Vector weights(count, 0.0);
    const auto optimizer = make_optimizer(broyden, valleys, weights);
    int steps = 0;
    while (steps < 400 && optimizer->step() == StepResult::moved) ++steps;
    EXPECT_LT(steps, 400);
    EXPECT_THAT(weights, ::testing::Each(::testing::DoubleNear(1, 1e-9)));
  }
}

TEST(Broyden, StepsBackFromWhereTheLossIsNotDefined) {
  Function barrier(1, [](const Vector& w, Vector& gradient) {
    gradient[0] = 100 - 1 / w[0];
    return 100 * w[0] - std::log(w[0]);
  });
  Vector weight{0.5};
  const auto optimizer = make_optimizer(broyden, barrier, weight);
  for (int step = 0; step < 50; ++step) optimizer->step();
  EXPECT_NEAR(weight[0], 0.01, 1e-8);
}

}  // namespace
}  // namespace reprise::support
