#include "reprise/train/objective.h"

#include <algorithm>
#include <utility>

#include "reprise/problem/grids.h"

namespace reprise::train {
namespace {

/// Each equation has a mean of its own. The conditions of one role are pooled in one.
double mean_factor(const LossTerm& term, std::span<const LossTerm> terms) {
  double count = 0;
  for (const LossTerm& other : terms) {
    if (other.role == term.role && (term.role != Role::equation || other.index == term.index))
      count += static_cast<double>(other.points.size());
  }
  return 1 / std::max(count, 1.0);
}

std::vector<ResidualTerm> weigh(std::span<const LossTerm> terms, double penalty,
                                std::vector<ResidualTerm> measured) {
  std::vector<ResidualTerm> all(terms.begin(), terms.end());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const LossTerm& term = terms[i];
    all[i].weight = mean_factor(term, terms) *
                    ((term.role == Role::equation || term.role == Role::data ? 1 : penalty) /
                     (term.scale * term.scale));
  }
  std::ranges::move(measured, std::back_inserter(all));
  return all;
}

std::vector<LossTerm> all_terms(const Model& model, const problem::Points& points) {
  std::vector<LossTerm> terms =
      loss_terms(model, points, [&] { return condition_points(model.problem, points); });
  std::ranges::move(data_terms(model), std::back_inserter(terms));
  return terms;
}

Mode with_frozen_weights(Mode mode, const Model& model) {
  if (const auto trained = parametrization_of(model.shape, model.recipe))
    mode.trained = trained->changing();
  return mode;
}

}  // namespace

Objective::Objective(const Model& model, const problem::Points& points, const Mode& mode,
                     std::vector<ResidualTerm> measured)
    : Objective(model, all_terms(model, points), mode, std::move(measured)) {}

Objective::Objective(const Model& model, const std::vector<LossTerm>& terms, const Mode& mode,
                     std::vector<ResidualTerm> measured)
    : Residuals(model, weigh(terms, model.recipe.penalty, std::move(measured)),
                with_frozen_weights(mode, model)),
      parametrization_(parametrization_of(model.shape, model.recipe)),
      equation_terms_(std::ranges::count(terms, Role::equation, &LossTerm::role)),
      first_data_(terms.size() - model.problem.data.size()) {
  for (std::size_t i = 0; i < terms.size(); ++i)
    terms_.push_back({mean_factor(terms[i], terms), sum_of_squares(i).data()});
  if (model.recipe.grow.every > 0) growth_.emplace(model, terms[0].points);
  if (!traits_of(model.recipe.optimizer).has_population || !network::is_shallow(model.shape) ||
      mode.precision != network::Precision::float64 || !model.problem.data.empty()) {
    return;
  }
  in_lanes_.emplace(model, weigh(terms, model.recipe.penalty, {}), Lanes::all);
  lane_weights_.resize(simd::round_up(model.shape.weight_count() * in_lanes_->lanes()));
}

void Objective::evaluate_population(std::span<const double> members, std::span<double> losses) {
  if (!in_lanes_) return Residuals::evaluate_population(members, losses);
  const std::size_t width = in_lanes_->lanes(), count = members.size() / losses.size();
  for (std::size_t first = 0; first < losses.size(); first += width) {
    const std::size_t taken = std::min(width, losses.size() - first);
    for (std::size_t lane = 0; lane < taken; ++lane) {
      for (std::size_t i = 0; i < count; ++i)
        lane_weights_[i * width + lane] = members[(first + lane) * count + i];
    }
    std::ranges::copy(in_lanes_->evaluate(lane_weights_.data(), nullptr).first(taken),
                      &losses[first]);
  }
}

}  // namespace reprise::train
