#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "reprise/train/residuals.h"

namespace reprise::solve {

/// Formulas that are added to one unknown on one side, each with a coefficient.
struct AddedTerms {
  int unknown, side;
  std::vector<expr::Expr> formulas;
};

/// What is fitted on a shape: some weights of the output layer, since each side has its own units,
/// and the coefficients of added terms. A model's form holds those as numbers.
class Enrichment {
 public:
  /// `weights` has, for each output, those that are fitted.
  Enrichment(const train::Model& plain, std::vector<optim::Block> weights,
             std::vector<AddedTerms> terms);

  std::vector<double> coefficients;

  problem::Form form(const problem::Problem& problem, std::span<const double> values) const;

  /// Among the network's weights followed by the coefficients: all that is fitted, or the units
  /// alone of one unknown. Fitted to mere values, added terms would take wild slopes at a corner.
  optim::Mask mask(std::optional<int> unknown = {}) const;

  std::span<const AddedTerms> terms() const { return terms_; }
  const std::vector<expr::Expr>& derivatives(const AddedTerms& terms, expr::Orders orders);

 private:
  problem::Form plain_;
  std::size_t weight_count_;
  std::vector<optim::Block> weights_;
  std::vector<AddedTerms> terms_;
  std::map<std::pair<std::uint64_t, expr::Orders>, std::vector<expr::Expr>> derivatives_;
};

/// Some terms, as a function of a network's weights followed by an enrichment's coefficients. It
/// has no gradient.
class EnrichedLoss final : public optim::Loss {
 public:
  EnrichedLoss(train::Model model, std::vector<train::ResidualTerm> terms, Enrichment& enrichment);

  std::size_t lanes() const override { return 1; }
  std::span<const double> evaluate(const double* parameters, double* gradient) override;
  std::vector<double> linearize(const double* parameters) override;

  /// Only of all rows at once.
  void add_jacobian(const optim::Mask& columns, std::size_t first_row, simd::Matrix& rows) override;

 private:
  /// The part of a term that reads the unknowns on one side of an interface, or else all of it.
  struct Part {
    expr::Expr formula;
    const problem::InterfaceCondition::Half* half;
  };

  void compile_for(const double* parameters);
  void add_columns(const train::ResidualTerm& term, const Part& part, const optim::Mask& columns,
                   std::size_t first_row, simd::Matrix& rows);

  train::Model model_;
  std::vector<train::ResidualTerm> terms_;
  Enrichment& enrichment_;
  network::Weights weights_;
  std::vector<double> coefficients_;  // that the residuals were compiled with
  std::optional<train::Residuals> residuals_;
};

}  // namespace reprise::solve
