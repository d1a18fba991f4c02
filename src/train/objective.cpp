#include "reprise/train/objective.h"

#include <algorithm>
#include <array>
#include <utility>

#include "reprise/problem/grids.h"

namespace reprise::train {

Objective::Objective(const Model& model, const problem::Points& points, Lanes lanes,
                     std::vector<ResidualTerm> measured)
    : equation_count_(model.problem.equations.size()),
      residuals_(model, make_terms(model, points, std::move(measured)), lanes),
      losses_(residuals_.lanes()) {
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    terms_[i].sum_of_squares = residuals_.sum_of_squares(i).data();
  }
}

std::vector<ResidualTerm> Objective::make_terms(const Model& model, const problem::Points& points,
                                                std::vector<ResidualTerm> measured) {
  const problem::Problem& problem = model.problem;
  std::vector<ResidualTerm> terms;
  const auto add = [&](const expr::Expr& formula, problem::Points where, double share,
                       double weight) {
    terms_.push_back({share, share * weight});
    terms.push_back({formula, std::move(where), share * weight});
  };
  for (std::size_t i = 0; i < problem.equations.size(); ++i) {
    const double scale = model.scales.equation[i];
    add(problem.equations[i].formula, points, 1.0 / points.size(), 1 / (scale * scale));
  }
  if (model.method == problem::Method::penalty) {
    // Value conditions share one mean, and those with a derivative another.
    std::vector<problem::Points> faces = problem::condition_points(problem, points);
    std::array<double, 2> counts{};
    for (std::size_t i = 0; i < faces.size(); ++i) {
      counts[has_derivative(problem.conditions[i]) ? 1 : 0] += static_cast<double>(faces[i].size());
    }
    for (std::size_t i = 0; i < faces.size(); ++i) {
      const double scale = model.scales.condition[i];
      add(problem.conditions[i].formula, std::move(faces[i]),
          1 / counts[has_derivative(problem.conditions[i]) ? 1 : 0],
          model.recipe.penalty / (scale * scale));
    }
  }
  std::ranges::move(measured, std::back_inserter(terms));
  return terms;
}

std::span<const double> Objective::evaluate(const double* weights, double* gradient) {
  residuals_.evaluate(weights, gradient);
  for (std::size_t lane = 0; lane < losses_.size(); ++lane) {
    double total = 0;
    for (const Term& term : terms_) total += term.weight * term.sum_of_squares[lane];
    losses_[lane] = total;
  }
  return losses_;
}

}  // namespace reprise::train
