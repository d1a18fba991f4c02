#include "solve/inverse/inverse_judge.h"

#include <algorithm>
#include <cmath>

#include "reprise/problem/inverse.h"
#include "solve/inverse/uncertainty.h"

namespace reprise::solve {
namespace {

// These constants are empirical.

/// Where networks cannot be compared, the error is taken to be this part of the residual.
constexpr double open_error_per_residual = 0.3;

/// There a constant may also differ by so many standard errors, since it is estimated otherwise.
constexpr double open_allowance = 0.5;

/// A constant near 0 is judged by this part of its guess.
constexpr double least_part_of_guess = 0.01;

/// How much of a misfit a network can avoid by leaving a residual, at most.
constexpr double misfit_per_residual = 30;

/// The part of a misfit that another lacks, beyond what fitting more of the noise would remove.
double excess(const Inference& larger, const Inference& smaller) {
  double count = 0, used = 0;
  for (std::size_t q = 0; q < larger.misfits.size(); ++q) {
    count += double(larger.misfits[q].count);
    used += std::max(larger.misfits[q].used, smaller.misfits[q].used);
  }
  if (count == 0) return 0;
  const double allowance = 1 + 2 * (used + 2) / std::max(1.0, count - used);
  return std::sqrt(std::max(
      0.0, std::pow(larger.relative_misfit, 2) - allowance * std::pow(smaller.relative_misfit, 2)));
}

}  // namespace

InverseJudge::InverseJudge(const problem::Problem& problem)
    : problem_(problem), is_open_(!open_unknowns(problem).empty()) {}

double InverseJudge::shortfall(const Attempt& attempt) const {
  double largest = 0;
  for (const Earlier& other : earlier_) {
    largest = std::max(largest, excess(attempt.inference.value(), other.inference) -
                                    misfit_per_residual * other.residual);
  }
  return largest;
}

void InverseJudge::estimate(Fit& fit, ErrorEstimator& estimator) {
  Attempt& attempt = fit.attempt;
  Inference& inference = attempt.inference.value();
  const network::Shape& shape = attempt.network.model.shape;
  // Confounded constants wander, and take along any unknown that is not measured.
  const bool is_confounded = !inference.confounded.empty();
  const bool compares = !is_open_ && !is_confounded && shape.hidden.size() == 1;
  fit.converged = fit.converged || is_confounded;
  double error = 1;
  std::vector<double> errors;
  for (const Estimate& constant : inference.constants) errors.push_back(std::abs(constant.value));
  for (const Earlier& other : fit.converged ? std::span(earlier_) : std::span<Earlier>()) {
    const double factor =
        error_per_gap(attempt.residual, other.residual, other.activation == shape.activation);
    double worst = compares ? 0 : factor * excess(other.inference, inference);
    std::vector<double> own;
    for (std::size_t j = 0; const Estimate& constant : inference.constants) {
      const double guess = problem_.fitted[j].guess;
      const double spread = std::isnan(constant.standard_error) ? 0 : constant.standard_error;
      const double gap = std::abs(constant.value - other.inference.constants[j++].value);
      own.push_back(factor * std::max(0.0, compares ? gap : gap - open_allowance * spread));
      worst = std::max(
          worst, own.back() / std::max({std::abs(constant.value), spread,
                                        least_part_of_guess * (guess == 0 ? 1 : std::abs(guess))}));
    }
    if (worst < error) std::tie(error, errors) = std::pair(worst, std::move(own));
  }
  for (std::size_t j = 0; j < errors.size(); ++j)
    errors[j] = std::max(
        errors[j], least_error_for(attempt.residual) * std::abs(inference.constants[j].value));
  error = std::max({error, fit.least_error, shortfall(attempt)});
  if (compares) {
    estimator.estimate(attempt, fit.converged, error, fit.caution);
  } else {
    attempt.error = std::max(error, std::min(1.0, open_error_per_residual * attempt.residual));
  }
  if (fit.converged && std::isfinite(attempt.residual + inference.relative_misfit))
    earlier_.push_back({inference, attempt.residual, shape.activation});
  add_numerical_errors(inference, errors, attempt.error);
}

}  // namespace reprise::solve
