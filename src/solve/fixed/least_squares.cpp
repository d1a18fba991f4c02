#include "solve/fixed/least_squares.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/expr/calculus.h"

namespace reprise::solve {

LeastSquares::LeastSquares(const train::Model& model, std::vector<train::ResidualTerm> terms,
                           Budget& budget, Enrichment* enrichment)
    : output_layer_(model.shape.output_layer()),
      budget_(budget),
      linear_(std::ranges::all_of(terms, expr::is_linear, &train::ResidualTerm::formula)),
      enrichment_(enrichment) {
  for (const train::ResidualTerm& term : terms) {
    rows_ += static_cast<double>(term.points.size());
    if (term.interface) {
      const auto& halves = model.problem.interfaces.conditions[*term.interface].halves;
      linear_ = linear_ && expr::is_linear(halves[1].quantity);
    }
  }
  if (enrichment != nullptr) {
    loss_ = std::make_unique<EnrichedLoss>(model, std::move(terms), *enrichment);
  } else {
    loss_ = std::make_unique<train::Residuals>(model, std::move(terms), train::Lanes::one);
  }
}

double LeastSquares::step_work(double rows, double columns, bool rough) {
  return rows * columns * ((rough ? 1 : 2) * columns + jacobian_entry_work);
}

/// Lets `change` see the enrichment's coefficients behind the weights.
template <typename Change>
void LeastSquares::with_coefficients(network::Weights& weights, const Change& change) {
  if (enrichment_ == nullptr) return change();
  const auto count = std::ssize(weights);
  weights.insert(weights.end(), enrichment_->coefficients.begin(), enrichment_->coefficients.end());
  change();
  enrichment_->coefficients.assign(weights.begin() + count, weights.end());
  weights.resize(count);
}

optim::GaussNewtonStep LeastSquares::step(const network::Weights& weights, const optim::Mask& mask,
                                          bool rough) {
  const double began = budget_.elapsed();
  optim::GaussNewtonStep result = regularised_step(*loss_, weights, mask, rough);
  budget_.spend(step_work(rows_, static_cast<double>(mask.count()), result.by_normal_equations),
                began);
  return result;
}

void LeastSquares::fit_output(network::Weights& weights, int unknown, bool rough) {
  const optim::Mask mask =
      enrichment_ != nullptr ? enrichment_->mask(unknown) : output_layer_.row(unknown);
  with_coefficients(weights, [&] { weights = step(weights, mask, rough).from(weights); });
}

bool LeastSquares::minimise(network::Weights& weights, int most_steps) {
  bool converged = false;
  with_coefficients(weights, [&] { converged = minimise_all(weights, most_steps); });
  return converged;
}

bool LeastSquares::minimise_all(network::Weights& weights, int most_steps) {
  const optim::Mask mask = enrichment_ != nullptr ? enrichment_->mask() : output_layer_.matrix();
  if (linear_) {
    const optim::GaussNewtonStep only = step(weights, mask, false);
    weights = only.from(weights);
    return std::isfinite(only.predicted_loss);
  }
  const auto loss = [&](std::span<const double> at) {
    const double sum = loss_->evaluate(at.data(), nullptr)[0];
    return std::isnan(sum) ? HUGE_VAL : sum;
  };
  std::optional<double> last_cost;
  const auto next = [&]() -> std::optional<optim::GaussNewtonStep> {
    if (last_cost > budget_.affordable()) return std::nullopt;
    const double before = budget_.work();
    optim::GaussNewtonStep result = step(weights, mask, false);
    last_cost = budget_.work() - before;
    return result;
  };
  // From a poor start, Newton's step can be thousands of times too long.
  return optim::minimise(
      weights, {.most_steps = most_steps, .divisor = 3, .shortest = 1e-4, .predicted = 1.2}, loss,
      next);
}

}  // namespace reprise::solve
