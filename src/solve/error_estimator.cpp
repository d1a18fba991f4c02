#include "solve/error_estimator.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/variation.h"

namespace reprise::solve {
namespace {

// These constants decide whether a tolerance is met. All are empirical, and are borne out by the
// manufactured problems of tests/benchmarks/solve_manufactured.py.

/// The error is at least this part of a small residual, and this multiple of its square.
constexpr double error_per_residual = 0.03, error_per_squared_residual = 10;

/// The error is the distance from an earlier fit, times the ratio of their residuals, times
/// `extrapolation_safety`. The whole factor is at least `least_extrapolation` between like units,
/// and 1 between unlike ones.
constexpr double extrapolation_safety = 3, least_extrapolation = 0.05, most_extrapolation = 3;

/// Ratios of a residual to an earlier one: above the first it stalls, above the second it is worse.
constexpr double stalled_ratio = 0.5, worse_ratio = 3;

/// A reference that ran out of work may understate its error by this factor.
constexpr double reference_safety = 10;

/// A spike of an unknown is this many times its range elsewhere, and this part of its size.
constexpr double spike_ratio = 10, spike_noise = 1e-7;

/// Without the points of the boundary at which its data may jump. The solution has no value there,
/// and yet one such point of a grid would outweigh any tolerance.
problem::Points off_jumps(const problem::Domain& domain, const problem::Features& features,
                          const problem::Points& points) {
  constexpr double rounding = 1e-12;
  const auto is_at_kink = [&](const expr::Point& point) {
    for (int axis = 0; axis < domain.dimension(); ++axis) {
      for (const double kink : features.kinks[axis]) {
        if (std::abs(point[axis] - kink) <= rounding * domain[axis].width()) return true;
      }
    }
    return false;
  };
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!is_at_kink(points[i]) || domain.distance(points[i]) > 0) kept.push_back(i);
  }
  return kept.size() == points.size() ? points : points.subset(kept);
}

std::vector<double> differences_of(std::vector<double> values, std::span<const double> from) {
  std::ranges::transform(values, from, values.begin(), std::minus());
  return values;
}

}  // namespace

double least_error_for(double residual) {
  return std::min(residual, std::max(error_per_residual * residual,
                                     error_per_squared_residual * residual * residual));
}

double error_per_gap(double residual, double earlier_residual, bool is_alike) {
  const double gain = earlier_residual > 0 ? residual / earlier_residual : 1;
  return std::clamp(extrapolation_safety * gain, is_alike ? least_extrapolation : 1,
                    most_extrapolation);
}

ErrorEstimator::ErrorEstimator(const train::Model& model, const reference::Reference& reference,
                               bool skip_corners, const problem::Features& features)
    : points_(off_jumps(model.problem.domain, features,
                        assessment_points(model.problem, skip_corners))),
      scales_(model.scales),
      faint_variations_(model.problem.unknowns.size(), HUGE_VAL) {
  const problem::Points in_features = points_in_features(model.problem.domain, features);
  feature_weights_.assign(in_features.weights().begin(), in_features.weights().end());
  if (in_features.size() > 0) {
    std::vector<expr::Point> all(points_.list().begin(), points_.list().end());
    all.insert(all.end(), in_features.list().begin(), in_features.list().end());
    points_ = problem::Points(std::move(all));
  }
  if (reference.kind == reference::Kind::none) return;
  const Values& values = reference_.emplace(reference.values(points_));
  reference_error_ = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double error = reference.unknown_errors[k];
    reference_error_ = std::max(reference_error_, error / size_of(values, k, error));
  }
}

double ErrorEstimator::rms(std::span<const double> values) const {
  const std::size_t even = values.size() - feature_weights_.size();
  double narrow = 0;
  for (std::size_t i = even; i < values.size(); ++i)
    narrow += std::pow(values[i] * feature_weights_[i - even], 2);
  return std::hypot(problem::finite_rms(values.first(even)), std::sqrt(narrow));
}

double ErrorEstimator::size_of(const Values& values, std::size_t unknown,
                               double uncertainty) const {
  const auto even = std::span(values[unknown]).first(points_.size() - feature_weights_.size());
  const double size = problem::variation(even, scales_, static_cast<int>(unknown), uncertainty);
  if (feature_weights_.empty()) return size;
  // An unknown may vary in the features alone, far beyond its range elsewhere.
  const double level = even[even.size() / 2];
  std::vector<double> changes = values[unknown];
  for (double& change : changes) change -= level;
  const double least_spike =
      std::max(spike_ratio * problem::finite_range(even), spike_noise * (std::abs(level) + size));
  return problem::finite_peak(changes) > least_spike ? rms(changes) : size;
}

double ErrorEstimator::distance(const Values& values, const Values& from) const {
  double worst = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const std::vector<double> differences = differences_of(values[k], from[k]);
    // Data such as x log x have no value on a face.
    const auto finite =
        std::ranges::count_if(differences, [](double d) { return std::isfinite(d); });
    if (2 * finite < std::ssize(differences)) return HUGE_VAL;
    const double difference = rms(differences);
    worst =
        std::max(worst, difference / std::min(size_of(from, k, difference), faint_variations_[k]));
  }
  return worst;
}

/// A constant between two networks says nothing against the shape that they share.
void ErrorEstimator::look_for_variations(const Values& values,
                                         std::span<const Values* const> others) {
  took_for_constant_ = found_variation_ = false;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double if_real = size_of(values, k, 0);
    if (if_real == size_of(values, k, HUGE_VAL)) continue;
    double noise = HUGE_VAL;
    for (const Values* other : others)
      noise = std::min(noise, problem::standard_deviation(differences_of(values[k], (*other)[k])));
    if (size_of(values, k, noise) == if_real) {
      found_variation_ = found_variation_ || std::isinf(faint_variations_[k]);
      faint_variations_[k] = if_real;
    }
    took_for_constant_ = took_for_constant_ || std::isinf(faint_variations_[k]);
  }
}

double ErrorEstimator::estimate(Attempt& attempt, bool converged, double least, double caution) {
  Values values = values_of(attempt.network, points_);
  const network::Activation activation = attempt.network.model.shape.activation;
  std::vector<const Values*> others;
  for (const EarlierFit& earlier : converged ? std::span(earlier_fits_) : std::span<EarlierFit>())
    others.push_back(&earlier.values);
  look_for_variations(values, others);
  double error = 1, at_least = std::max(least, least_error_for(attempt.residual));
  for (const EarlierFit& earlier : earlier_fits_) {
    // The gap is about the error of the worse. Among like networks errors fall with residuals.
    const double gap = distance(values, earlier.values);
    const double gain = earlier.residual > 0 ? attempt.residual / earlier.residual : 1;
    const double factor =
        error_per_gap(attempt.residual, earlier.residual, earlier.activation == activation);
    if (converged) error = std::min(error, std::min(caution * factor, most_extrapolation) * gap);
    // A residual that wider networks do not lower is what a problem without a solution leaves.
    if (gain > stalled_ratio) at_least = std::max(at_least, attempt.residual);
    if (gain > worse_ratio) at_least = std::max(at_least, gap);
  }
  error = std::max(error, at_least);
  bound_by_reference(attempt, values, error);
  if (converged && std::isfinite(attempt.residual)) {
    earlier_fits_.push_back({std::move(values), attempt.residual, activation});
  }
  return error;
}

double ErrorEstimator::estimate_by_peer(Attempt& attempt, const Values& peer, double added) {
  const Values values = values_of(attempt.network, points_);
  look_for_variations(values, std::array{&peer});
  const double error = distance(values, peer) + added;
  bound_by_reference(attempt, values, error);
  return error;
}

void ErrorEstimator::bound_by_reference(Attempt& attempt, const Values& values,
                                        double own_estimate) const {
  attempt.error = own_estimate;
  if (!reference_) return;
  // The reference bounds the error from both sides; within the bounds it has nothing to say.
  const double gap = distance(values, *reference_);
  attempt.error =
      std::clamp(own_estimate, gap - reference_safety * reference_error_, gap + reference_error_);
  attempt.by_reference = attempt.error != own_estimate;
}

}  // namespace reprise::solve
