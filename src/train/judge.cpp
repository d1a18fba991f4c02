#include "reprise/train/judge.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"

namespace reprise::train {

std::vector<Demand> error_demands(const Model& model, const reference::Reference& reference,
                                  const problem::Points& points) {
  if (reference.kind == reference::Kind::none) return {};
  std::vector<std::vector<double>> values = reference.values(points);
  std::vector<Demand> demands;
  demands.reserve(values.size());
  for (int unknown = 0; unknown < model.shape.outputs; ++unknown) {
    demands.push_back({expr::Expr::field({unknown}), points, 0, std::move(values[unknown]), true});
  }
  return demands;
}

PooledRms::PooledRms(const Residuals& residuals, std::size_t first, std::size_t count) {
  double rows = 0;
  for (std::size_t demand = first; demand < first + count; ++demand) {
    sums_.push_back(residuals.sum_of_squares(demand).data());
    rows += static_cast<double>(residuals.count(demand));
  }
  share_ = rows > 0 ? 1 / rows : Verdict::unknown;
}

std::vector<double> unit_steepness(const Model& model, std::span<const double> weights) {
  const problem::Problem& problem = model.problem;
  std::vector<double> steepness(model.shape.hidden[0]);
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    const std::vector<double> x =
        coordinates(problem.domain[axis], problem.points[axis], problem.grid);
    double gap = 0;
    for (std::size_t i = 1; i < x.size(); ++i) gap = std::max(gap, x[i] - x[i - 1]);
    for (std::size_t unit = 0; unit < steepness.size(); ++unit) {
      const double slope =
          std::abs(weights[unit * problem.dimension() + axis]) / model.scales.radius[axis];
      steepness[unit] = std::max(steepness[unit], slope * gap);
    }
  }
  return steepness;
}

Judge::Judge(const Model& model, const reference::Reference& reference, Lanes lanes)
    : equation_count_(model.problem.equations.size()),
      residuals_(model, make_demands(model, reference), lanes) {}

std::vector<Demand> Judge::make_demands(const Model& model, const reference::Reference& reference) {
  const problem::Points points = dense_grid(model.problem);
  std::vector<Demand> demands;
  for (const problem::Statement& equation : model.problem.equations) {
    demands.push_back({equation.formula, points, 0, {}, true});
  }
  for (Demand& error : error_demands(model, reference, points)) {
    sizes_.push_back(problem::finite_rms(error.targets));
    demands.push_back(std::move(error));
  }
  return demands;
}

std::vector<Verdict> Judge::judge(const double* weights) {
  residuals_.evaluate(weights);
  const std::size_t lanes = residuals_.lanes();
  std::vector<Verdict> verdicts(lanes);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    Verdict& verdict = verdicts[lane];
    verdict.residual = PooledRms(residuals_, 0, equation_count_)(lane) * std::sqrt(equation_count_);
    verdict.rms = PooledRms(residuals_, equation_count_, sizes_.size())(lane);
    if (std::isnan(verdict.rms)) continue;
    verdict.relative_rms = verdict.max_error = 0;
    for (std::size_t unknown = 0; unknown < sizes_.size(); ++unknown) {
      // An unknown that is 0 everywhere has no size to divide by, so its error stands as it is.
      const double size = sizes_[unknown] > 0 ? sizes_[unknown] : 1;
      const double rms = PooledRms(residuals_, equation_count_ + unknown, 1)(lane);
      verdict.relative_rms = std::max(verdict.relative_rms, rms / size);
      const std::span<const double> errors = residuals_.values(equation_count_ + unknown);
      double largest = verdict.max_error;
      for (std::size_t i = lane; i < errors.size(); i += lanes) {
        largest = std::max(largest, std::abs(errors[i]));
      }
      verdict.max_error = largest;
    }
  }
  return verdicts;
}

}  // namespace reprise::train
