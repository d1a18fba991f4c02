#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reprise/train/growth.h"
#include "reprise/train/loss_terms.h"

namespace reprise::train {

/// As many as the recipe's optimiser, precision and growth can take.
inline Lanes lanes_for(const Recipe& recipe) {
  return traits_of(recipe.optimizer).elementwise &&
                 recipe.precision == network::Precision::float64 && recipe.grow.every == 0
             ? Lanes::all
             : Lanes::one;
}

/// How the recipe's epochs are evaluated.
inline Mode training_mode(const Recipe& recipe) {
  Mode mode(lanes_for(recipe));
  mode.precision = recipe.precision;
  return mode;
}

/// The same, but with one lane if each run has points of its own, or may have.
inline Mode training_mode(const problem::Problem& problem, const Recipe& recipe) {
  Mode mode = training_mode(recipe);
  if (problem.sample && problem.sample->follows_seed()) mode.lanes = Lanes::one;
  if (!problem.data.empty()) mode.lanes = Lanes::one;
  return mode;
}

/// A model's loss: E = E_DE + eta E_BC + E_data, with each miss divided by its scale.
class Objective final : public Residuals {
 public:
  /// The equations hold at `points`, and under `penalty` the conditions at the `condition_points`
  /// of those. The `measured` terms have no weight, and ride along with each evaluation.
  Objective(const Model& model, const problem::Points& points, const Mode& mode = {},
            std::vector<ResidualTerm> measured = {});

  /// Puts the members in the lanes of a vector, if the network allows.
  void evaluate_population(std::span<const double> members, std::span<double> losses) override;

  // As last evaluated. The parts are in the user's units, and E_BC is without eta.
  double e_de(std::size_t lane = 0) const { return sum(0, equation_terms_, lane); }
  double e_bc(std::size_t lane = 0) const { return sum(equation_terms_, first_data_, lane); }
  double e_data() const { return sum(first_data_, terms_.size(), 0); }

  /// What the recipe trains, unless that is all the weights. Other weights have no gradient.
  const std::optional<optim::Parametrization>& parametrization() const { return parametrization_; }

  const std::optional<Growth>& growth() const { return growth_; }

  /// As its optimiser sees it.
  optim::LossCost training_cost() const {
    return parametrization_ ? parametrization_->cost(cost()) : cost();
  }

  /// The measured terms follow those of the loss.
  std::size_t first_measured() const { return terms_.size(); }

 private:
  struct Mean {
    double factor;  // on a term's sum of squares, in E_DE or E_BC
    const double* sum_of_squares;
  };

  Objective(const Model& model, const std::vector<LossTerm>& terms, const Mode& mode,
            std::vector<ResidualTerm> measured);

  double sum(std::size_t first, std::size_t end, std::size_t lane) const {
    double total = 0;
    for (std::size_t i = first; i < end; ++i)
      total += terms_[i].factor * terms_[i].sum_of_squares[lane];
    return total;
  }

  std::optional<optim::Parametrization> parametrization_;
  std::optional<Growth> growth_;
  std::size_t equation_terms_, first_data_;
  std::vector<Mean> terms_;
  std::optional<Residuals> in_lanes_;  // the loss again, for an optimiser with a population
  simd::Buffer lane_weights_;
};

}  // namespace reprise::train
