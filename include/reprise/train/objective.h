#pragma once

#include <span>
#include <vector>

#include "reprise/optim/optimizer.h"
#include "reprise/train/residuals.h"

namespace reprise::train {

/// As many as the recipe's optimiser can take.
inline Lanes lanes_for(const Recipe& recipe) {
  return optim::is_elementwise(recipe.optimizer.algorithm) ? Lanes::all : Lanes::one;
}

/// A model's loss: E = E_DE + eta E_BC, with each equation and condition divided by its scale.
class Objective final : public optim::Loss {
 public:
  /// The equations hold at `points`, and under `penalty` the conditions at those points moved onto
  /// their faces. The `measured` terms have no weight, and ride along with each evaluation.
  Objective(const Model& model, const problem::Points& points, Lanes lanes = Lanes::one,
            std::vector<ResidualTerm> measured = {});

  std::size_t lanes() const override { return residuals_.lanes(); }
  std::span<const double> evaluate(const double* weights, double* gradient) override;
  void linearize(const double* weights, std::vector<double>& residuals,
                 simd::Matrix& jacobian) override {
    residuals_.linearize(weights, network::Layers::all, residuals, jacobian);
  }

  // As last evaluated. The two parts are in the user's units, and E_BC is without eta.
  double loss(std::size_t lane = 0) const { return losses_[lane]; }
  double e_de(std::size_t lane = 0) const { return sum(0, equation_count_, lane); }
  double e_bc(std::size_t lane = 0) const { return sum(equation_count_, terms_.size(), lane); }

  /// Its terms are the equations, the conditions under `penalty`, then the measured ones.
  Residuals& residuals() { return residuals_; }
  std::size_t first_measured() const { return terms_.size(); }

  /// The residuals in the loss.
  std::size_t rows() const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < terms_.size(); ++i) count += residuals_.count(i);
    return count;
  }

 private:
  struct Term {
    double share;   // of its sum of squares in E_DE or E_BC
    double weight;  // and in the loss
    const double* sum_of_squares = nullptr;
  };

  std::vector<ResidualTerm> make_terms(const Model& model, const problem::Points& points,
                                       std::vector<ResidualTerm> measured);

  double sum(std::size_t first, std::size_t end, std::size_t lane) const {
    double total = 0;
    for (std::size_t i = first; i < end; ++i)
      total += terms_[i].share * terms_[i].sum_of_squares[lane];
    return total;
  }

  std::size_t equation_count_;
  std::vector<Term> terms_;
  Residuals residuals_;
  std::vector<double> losses_;
};

}  // namespace reprise::train
