#include <algorithm>
#include <cmath>

#include "optim/function.h"

namespace reprise::support {
namespace {

const optim::Settings cmaes{.algorithm = optim::Algorithm::cmaes, .sigma = 0.3, .population = 16};

/// A quadratic whose axes are skew, and far from equal.
Function skew_ellipsoid(std::size_t count) {
  return {count, [=](const Vector& w, Vector& /*gradient*/) {
            double sum = 0, partial = 0;
            for (std::size_t i = 0; i < count; ++i) {
              partial += w[i];
              sum += std::pow(1e4, double(i) / double(count - 1)) * partial * partial;
            }
            return sum;
          }};
}

/// Solves L z = y, for the covariance L L'.
Vector whitened(Square c, Vector y) {
  for (std::size_t j = 0; j < y.size(); ++j) {
    for (std::size_t i = j + 1; i < y.size(); ++i) {
      y[i] -= c[i][j] / c[j][j] * y[j];
      c[i] = combine(1, c[i], -c[i][j] / c[j][j], c[j]);
    }
    y[j] /= std::sqrt(c[j][j]);
  }
  return y;
}

TEST(Cmaes, AdaptsToItsOffspringAsTheTutorialSays) {
  constexpr std::size_t count = 5, offspring = 16, parents = 8;
  constexpr double n = count;
  Vector w;
  for (std::size_t i = 1; i <= offspring; ++i) w.push_back(std::log(8.5) - std::log(double(i)));
  const Vector best(w.begin(), w.begin() + parents), worst(w.begin() + parents, w.end());
  const auto total = [](const Vector& x) { return std::accumulate(x.begin(), x.end(), 0.0); };
  const auto effective = [&](const Vector& x) { return total(x) * total(x) / dot(x, x); };
  const double mu = effective(best), cs = (mu + 2) / (n + mu + 5), ds = 1 + cs;
  const double cc = (4 + mu / n) / (n + 4 + 2 * mu / n), c1 = 2 / (std::pow(n + 1.3, 2) + mu);
  const double cmu = 2 * (mu - 2 + 1 / mu) / (std::pow(n + 2, 2) + mu);
  const double negative =
      std::min({1 + c1 / cmu, 1 + 2 * effective(worst) / (mu + 2), (1 - c1 - cmu) / (n * cmu)});
  for (double& each : w) each *= each > 0 ? 1 / total(best) : -negative / total(worst);
  const double chi = std::sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n));

  Function loss = skew_ellipsoid(count);
  Vector mean(count, 30.0), weights = mean, ps(count), pc(count), normals;
  Square c = identity(count);
  double sigma = cmaes.sigma;
  int stalls = 0;
  const auto optimizer = make_optimizer(cmaes, loss, weights);
  for (int generation = 1; generation <= 60; ++generation) {
    loss.visited.clear();
    optimizer->step();
    std::vector<Vector> y(loss.visited.begin(), loss.visited.begin() + offspring);
    std::ranges::sort(y, {}, [&](const Vector& x) { return loss.at(x).first; });
    for (Vector& each : y) each = combine(1 / sigma, each, -1 / sigma, mean);
    Vector step(count);
    for (std::size_t i = 0; i < parents; ++i) step = combine(1, step, w[i], y[i]);
    mean = combine(1, mean, sigma, step);
    ps = combine(1 - cs, ps, std::sqrt(cs * (2 - cs) * mu), whitened(c, step));
    const double length = std::sqrt(dot(ps, ps));
    const bool h =
        length / std::sqrt(1 - std::pow(1 - cs, 2 * generation)) < (1.4 + 2 / (n + 1)) * chi;
    stalls += !h;
    pc = combine(1 - cc, pc, h * std::sqrt(cc * (2 - cc) * mu), step);
    sigma *= std::exp(cs / ds * (length / chi - 1));
    Square next(count);
    for (std::size_t j = 0; j < count; ++j)
      next[j] = combine(1 + c1 * !h * cc * (2 - cc) - c1 - cmu * total(w), c[j], c1 * pc[j], pc);
    for (std::size_t i = 0; i < offspring; ++i) {
      const Vector z = whitened(c, y[i]);
      normals.insert(normals.end(), z.begin(), z.end());
      for (std::size_t j = 0; j < count; ++j)
        next[j] = combine(1, next[j], cmu * w[i] * (w[i] < 0 ? n / dot(z, z) : 1) * y[i][j], y[i]);
    }
    c = next;
  }
  EXPECT_GT(stalls, 0);
  EXPECT_THAT(weights, ::testing::Pointwise(::testing::DoubleNear(1e-9), mean));
  const Vector saved = optimizer->save(0), covariance(saved.end() - count * count, saved.end());
  EXPECT_NEAR(saved[2] / sigma, 1, 1e-6);
  for (std::size_t i = 0; i < covariance.size(); ++i)
    EXPECT_NEAR(covariance[i], c[i / count][i % count], 1e-6 * c.back().back());
  EXPECT_NEAR(dot(normals, normals) / double(normals.size()), 1, 0.07);
  EXPECT_NEAR(total(normals) / double(normals.size()), 0, 0.05);
}

TEST(Cmaes, NeedsAsManyGenerationsAsHansensOwnProgram) {
  std::vector<int> generations;
  for (int start = 0; start < 5; ++start) {
    Function loss = skew_ellipsoid(10);
    Vector weights(10, 1 + 1e-9 * start);
    const auto optimizer = make_optimizer(cmaes, loss, weights);
    int& count = generations.emplace_back();
    for (; count < 1000 && loss.at(weights).first > 1e-10; ++count) optimizer->step();
  }
  std::ranges::sort(generations);
  // The median of nine seeds in pycma 4.6.0, which ranged from 214 to 268.
  EXPECT_NEAR(generations[2], 250, 40);
}

TEST(Cmaes, LeavesOutOffspringWithoutALossAndStopsOnAPlateau) {
  Function loss(2, [](const Vector& w, Vector& /*gradient*/) {
    return std::abs(w[0]) + std::abs(w[1]) > 0.01 ? NAN : 1 + std::pow(w[0] - 0.002, 2);
  });
  Vector weights(2);
  const auto optimizer = make_optimizer(cmaes, loss, weights);
  int count = 0;
  while (count < 1000 && optimizer->step() == optim::StepResult::moved) ++count;
  EXPECT_LT(count, 1000);
  EXPECT_NEAR(weights[0], 0.002, 1e-6);
}

}  // namespace
}  // namespace reprise::support
