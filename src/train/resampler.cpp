#include "reprise/train/resampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "reprise/problem/sampling.h"

namespace reprise::train {
namespace {

bool adapts(const problem::Problem& problem) {
  return problem.sample && problem.sample->kind == problem::SampleKind::adaptive;
}

}  // namespace

Resampler::Resampler(const Model& model, Measured measured)
    : model_(model), measured_(std::move(measured)) {}

std::vector<double> Resampler::residual_sizes(const problem::Points& points,
                                              std::span<const double> weights) const {
  // Parts of this size take little memory, and repay compiling the equations for each.
  constexpr std::size_t part_size = 16'384;
  std::vector<expr::Expr> equations;
  for (std::size_t i = 0; i < model_.problem.equations.size(); ++i)
    equations.push_back(model_.problem.equations[i].formula / model_.scales.equation[i]);
  std::vector<double> sizes(points.size());
  for (std::size_t first = 0; first < points.size(); first += part_size) {
    const auto part = points.list().subspan(first, std::min(part_size, points.size() - first));
    // Unlike `evaluate`, this carries a linear operator through the layers as one component.
    std::vector<ResidualTerm> terms;
    terms.reserve(equations.size());
    for (const expr::Expr& equation : equations)
      terms.push_back({equation, problem::Points({part.begin(), part.end()})});
    Residuals residuals(model_, std::move(terms), Lanes::one);
    residuals.evaluate(weights.data(), nullptr);
    for (std::size_t term = 0; term < equations.size(); ++term) {
      for (std::size_t i = first; const double residual : residuals.values(term))
        sizes[i++] += residual * residual;
    }
  }
  for (double& size : sizes) size = std::sqrt(size);
  return sizes;
}

problem::Points Resampler::draw(std::int64_t seed, int epoch,
                                std::span<const double> weights) const {
  const problem::Problem& problem = model_.problem;
  const int count = problem.sample->interior;
  if (epoch == 0) return draw_interior(problem, count, seed, 0);
  const int number = epoch / interval();
  if (!adapts(problem)) return draw_interior(problem, count, seed, number);
  const problem::Points candidates =
      draw_interior(problem, problem::candidates_per_point * count, seed, number);
  return choose_by_residual(candidates, residual_sizes(candidates, weights), count);
}

std::unique_ptr<Objective> Resampler::objective_at(const problem::Points& interior) const {
  return std::make_unique<Objective>(model_, interior, training_mode(model_.problem, model_.recipe),
                                     measured_ ? measured_(interior) : std::vector<ResidualTerm>());
}

double resampling_operations(const problem::Problem& problem, const optim::LossCost& cost) {
  if (!problem.sample || problem.sample->every == 0) return 0;
  const double choosing = adapts(problem) ? problem::candidates_per_point * cost.values : 0;
  return (choosing + cost.gradient) / problem.sample->every;
}

}  // namespace reprise::train
