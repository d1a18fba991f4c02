#include "reprise/train/validator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/problem/features.h"
#include "reprise/problem/final_grid.h"
#include "reprise/problem/variation.h"

namespace reprise::train {

std::vector<ResidualTerm> error_terms(const Model& model, const reference::Reference& reference,
                                      const problem::Points& wanted) {
  if (reference.kind == reference::Kind::none) return {};
  const auto& table = reference.table;
  const problem::Points points = table ? table->points(wanted.size()) : wanted;
  std::vector<std::vector<double>> values =
      table ? table->values(wanted.size()) : reference.values(points);
  std::vector<ResidualTerm> terms;
  terms.reserve(values.size());
  for (int unknown = 0; unknown < std::ssize(model.form); ++unknown) {
    terms.push_back({expr::Expr::field({unknown}), points, 0, std::move(values[unknown]), true});
  }
  return terms;
}

PooledRms::PooledRms(const Residuals& residuals, std::size_t first, std::size_t count) {
  double rows = 0;
  for (std::size_t term = first; term < first + count; ++term) {
    sums_.push_back(residuals.sum_of_squares(term).data());
    rows += static_cast<double>(residuals.count(term));
  }
  reciprocal_count_ = rows > 0 ? 1 / rows : FinalErrors::unknown;
}

std::vector<double> unit_steepness(const Model& model, std::span<const double> weights) {
  const problem::Problem& problem = model.problem;
  const network::Layer first = model.shape.input_layer();
  std::vector<double> steepness(first.units);
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    const std::vector<double> x =
        coordinates(problem.domain[axis], problem.points[axis], problem.grid);
    double gap = 0;
    for (std::size_t i = 1; i < x.size(); ++i) gap = std::max(gap, x[i] - x[i - 1]);
    for (std::size_t unit = 0; unit < steepness.size(); ++unit) {
      const double by_input = is_radial(model.shape.activation)
                                  ? 1 / first.biases().of(weights)[unit]
                                  : first.row(unit).of(weights)[axis];
      const double slope = std::abs(by_input) / model.scales.radius[axis];
      steepness[unit] = std::max(steepness[unit], slope * gap);
    }
  }
  return steepness;
}

Validator::Validator(const Model& model, const reference::Reference& reference, Lanes lanes)
    : equation_count_(model.problem.equations.size()),
      residuals_(model, make_terms(model, reference), lanes) {}

std::vector<ResidualTerm> Validator::make_terms(const Model& model,
                                                const reference::Reference& reference) {
  const problem::Points points =
      final_grid(model.problem, reference.table ? nullptr : reference.values);
  std::vector<ResidualTerm> terms;
  for (const problem::Statement& equation : model.problem.equations) {
    terms.push_back({equation.formula, off_singular_edges(model.problem, points), 0, {}, true});
  }
  const problem::Scales scales = automatic_scales(model.problem);
  const problem::Points judged =
      reference.table ? reference.table->points(problem::most_final_points) : points;
  for (int unknown = 0; ResidualTerm & error : error_terms(model, reference, judged)) {
    variations_.push_back(
        variation(error.targets, scales, unknown, reference.unknown_errors[unknown]));
    ++unknown;
    terms.push_back(std::move(error));
  }
  // The grid may miss a narrow feature of the data, just as the training points did.
  const problem::Points narrow =
      points_in_features(model.problem.domain, find_features(model.problem));
  for (std::size_t e = 0; e < equation_count_ && narrow.size() > 0; ++e) {
    narrow_terms_.push_back(terms.size());
    terms.push_back({model.problem.equations[e].formula, narrow, 0, {}, true});
  }
  return terms;
}

std::vector<FinalErrors> Validator::measure(const double* weights) {
  residuals_.evaluate(weights, nullptr);
  const std::size_t lanes = residuals_.lanes();
  std::vector<FinalErrors> measured(lanes);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    FinalErrors& errors = measured[lane];
    errors.residual = PooledRms(residuals_, 0, equation_count_)(lane) * std::sqrt(equation_count_);
    // The grid may have seen the features too, so their part is a lower bound and no addition.
    double narrow = 0;
    for (const std::size_t term : narrow_terms_) narrow += residuals_.sum_of_squares(term)[lane];
    errors.residual = std::max(errors.residual, std::sqrt(narrow));
    errors.rms = PooledRms(residuals_, equation_count_, variations_.size())(lane);
    if (std::isnan(errors.rms)) continue;
    errors.relative_rms = errors.max_error = 0;
    for (std::size_t unknown = 0; unknown < variations_.size(); ++unknown) {
      const double rms = PooledRms(residuals_, equation_count_ + unknown, 1)(lane);
      errors.relative_rms = std::max(errors.relative_rms, rms / variations_[unknown]);
      const std::span<const double> misses = residuals_.values(equation_count_ + unknown);
      double largest = errors.max_error;
      for (std::size_t i = lane; i < misses.size(); i += lanes) {
        largest = std::max(largest, std::abs(misses[i]));
      }
      errors.max_error = largest;
    }
  }
  return measured;
}

}  // namespace reprise::train
