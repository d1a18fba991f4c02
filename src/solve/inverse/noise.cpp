#include "solve/inverse/noise.h"

#include <algorithm>
#include <numeric>

namespace reprise::solve {

using std::size_t;

double left_over(const ConstrainedFit& fit, const ConstrainedFit::Outcome& outcome, size_t q) {
  return double(fit.count(q)) - outcome.used[q];
}

std::optional<double> given_variance(const ConstrainedFit& fit) {
  for (size_t q = 0; q < fit.weighting.quantities.size(); ++q) {
    if (const auto deviation = fit.given_deviation(q))
      return std::pow(*deviation * fit.weighting.quantities[q], 2);
  }
  return std::nullopt;
}

Variance pooled_variance(const ConstrainedFit& fit, const ConstrainedFit::Outcome& outcome,
                         bool with_sigma) {
  double squares = 0, freedom = 0;
  for (size_t q = 0; q < outcome.squares.size(); ++q) {
    if (fit.given_deviation(q).has_value() != with_sigma) continue;
    squares += outcome.squares[q] * std::pow(fit.weighting.quantities[q], 2);
    freedom += left_over(fit, outcome, q);
  }
  return {freedom > 0.5 ? squares / freedom : NAN, freedom};
}

Variance with_estimated_weights(const ConstrainedFit& fit, const ConstrainedFit::Outcome& outcome,
                                Variance variance) {
  const double used = std::reduce(outcome.used.begin(), outcome.used.end());
  if (outcome.used.size() < 2 || !(used > 0)) return variance;
  double inflation = 1, inverse_freedom = 0;
  for (size_t q = 0; q < outcome.used.size(); ++q) {
    const double freedom = left_over(fit, outcome, q), share = outcome.used[q] / used;
    if (fit.given_deviation(q) || freedom < fewest_left_over) continue;
    inflation += 4 * share * (1 - share) / freedom;
    inverse_freedom += share * share / freedom;
  }
  return {inflation * variance.value, std::min(variance.freedom, 1 / inverse_freedom)};
}

}  // namespace reprise::solve
