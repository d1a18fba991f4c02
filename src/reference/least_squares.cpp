#include "reference/least_squares.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/legendre.h"
#include "reference/system.h"
#include "reprise/base/random.h"
#include "reprise/expr/calculus.h"
#include "reprise/problem/grids.h"
#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"

namespace reprise::reference {
namespace {

double length(std::span<const double> x) {
  return std::sqrt(simd::dot(x.size(), x.data(), x.data()));
}

std::vector<ResidualTerm> oversampled(const problem::Problem& problem, const Mesh& mesh) {
  Axes nodes;
  for (const Partition& partition : mesh) {
    for (double& node : nodes.emplace_back(gauss_nodes(partition.sizes[0] + 1))) {
      node = partition.global(0, node);
    }
  }
  std::vector<ResidualTerm> demands;
  demands.reserve(problem.equations.size() + problem.conditions.size());
  for (const auto& equation : problem.equations) demands.push_back({equation.formula, nodes});
  for (const problem::Statement& condition : problem.conditions) {
    const expr::Site site = problem::site_of(condition);
    demands.push_back(
        {expr::hold(condition.formula, site), problem::Points::grid(nodes).held(site).axes()});
  }
  return demands;
}

/// Gauss-Newton iteration on rows of unit length. Returns the miss that is left, relative to the
/// coefficients.
double minimise(System& system, State& state, Effort& effort) {
  double miss = HUGE_VAL;
  for (int iteration = 0; iteration < 25; ++iteration) {
    simd::Matrix jacobian = system.jacobian(state, effort);
    std::vector<double> weights(jacobian.rows());
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::span row(jacobian[i], jacobian.columns());
      weights[i] = 1 / std::max(length(row), 1e-150);
      for (double& entry : row) entry *= weights[i];
    }
    const auto misses = [&](const State& at) {
      std::vector<double> residual = system.residual(at, effort);
      std::ranges::transform(residual, weights, residual.begin(), std::multiplies());
      return residual;
    };
    const std::vector<double> before = misses(state);
    effort.spend(3.0 * jacobian.rows() * jacobian.columns() * jacobian.columns());
    const std::vector<double> step = simd::least_squares(jacobian, before, 1e-13);
    double share = 1;
    system.advance(state, step, -share);
    while (!((miss = length(misses(state))) <= length(before)) && share > 1e-3) {
      system.advance(state, step, share /= 2);
    }
    double size = 1e-150;
    for (const Tensor& coefficients : state) size = std::max(size, peak(coefficients.data));
    const bool has_settled = share == 1 && miss > length(before) / 2;
    miss /= size;
    if (system.is_linear() || has_settled || !(share > 1e-3 && miss > 1e-14)) break;
  }
  return miss;
}

/// A part of the solution that nothing determines keeps this change, and so shows as an error.
void disturb(State& state, Random& random) {
  for (Tensor& coefficients : state) {
    const double size = 1e-3 * peak(coefficients.data);
    Box{{}, {3, 3, 1, 1}}.for_each([&](const Index& at) {
      coefficients.data[offset(coefficients.shape, at)] += random.uniform(-size, size);
    });
  }
}

}  // namespace

std::optional<Estimate> fit_system(const problem::Problem& problem, const Axes& breaks,
                                   const Axes& grid, double accuracy, Effort& effort) {
  if (std::ranges::any_of(breaks, [](const auto& along) { return along.size() > 3; })) return {};
  Structure plain;  // of order 0, whose spaces are plain Legendre series
  plain.orders.resize(problem.unknowns.size());
  plain.missing = plain.orders;
  Random random(0);
  Solution coarse;
  std::optional<Estimate> best;
  double last_error = 0;
  try {
    for (int terms = 8; terms <= 32; terms += 4) {
      Mesh mesh;
      for (const auto& along : breaks) mesh.push_back({{along.front(), along.back()}, {terms}});
      const Discretisation discretisation(plain, mesh);
      System system(oversampled(problem, mesh), discretisation);
      State state = coarse.empty() ? discretisation.fit_guess(problem) : discretisation.fit(coarse);
      disturb(state, random);
      const double miss = minimise(system, state, effort);
      Solution fine = discretisation.solution(state);
      if (!coarse.empty()) {
        Estimate estimate = compare(fine, coarse, grid);
        const double error = estimate.relative_error();
        if (error <= accuracy && miss <= std::max(error, 1e-13)) return estimate;
        if (last_error > 0 && !(error < last_error / 5)) break;
        if (last_error > 0 && miss <= error) best = std::move(estimate);
        last_error = error;
      }
      coarse = std::move(fine);
    }
  } catch (const Exhausted&) {
    // The last fit stands.
  }
  return best && best->relative_error() < 1e-4 ? best : std::nullopt;
}

}  // namespace reprise::reference
