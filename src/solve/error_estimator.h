#pragma once

#include <optional>
#include <vector>

#include "reprise/problem/features.h"
#include "reprise/reference/reference.h"
#include "solve/approximation.h"

namespace reprise::solve {

/// Networks can agree on a wrong answer, such as 0, but not with a small residual as well. A small
/// residual is mostly fine ripples, which make a far smaller error.
double least_error_for(double residual);

/// A network's error over its distance from an earlier one, which may have units of the same kind.
double error_per_gap(double residual, double earlier_residual, bool is_alike);

/// Estimates the errors of networks: against the reference as far as that resolves them, and
/// beyond that by their agreement with one another.
class ErrorEstimator {
 public:
  /// Where conditions disagree the solution may jump, so `skip_corners` leaves those points out.
  /// Points inside the narrow features are judged too, since the solution may be as narrow there.
  ErrorEstimator(const train::Model& model, const reference::Reference& reference,
                 bool skip_corners, const problem::Features& features);

  /// Sets the attempt's error from its network and residual, and keeps it to compare later ones
  /// with. Returns what the estimate would be without the reference. An attempt that has not
  /// `converged` may be a mere copy of an earlier one, so its agreement proves nothing. Without the
  /// reference, the estimate is at least `least`. See Fit for `caution`.
  double estimate(Attempt& attempt, bool converged, double least, double caution = 1);

  /// The same by the distance from one other solution alone, plus `added`.
  double estimate_by_peer(Attempt& attempt, const Values& peer, double added);

  /// Sets the error to an estimate made elsewhere, as far as the reference allows that. The values
  /// are the attempt's at `points`.
  void bound_by_reference(Attempt& attempt, const Values& values, double own_estimate) const;

  const problem::Points& points() const { return points_; }

  /// The RMS difference of the worst unknown, relative to its variation; infinite if it is not
  /// finite.
  double distance(const Values& values, const Values& from) const;

  /// An unknown that varies by less than the networks differ counts as constant, and its error is
  /// taken relative to its expected size. These tell whether the last estimate did so where finer
  /// networks could know better, and whether it disproved that for the earlier estimates.
  bool took_for_constant() const { return took_for_constant_; }
  bool found_variation() const { return found_variation_; }

  /// Relative, of the worst unknown; infinite without a reference.
  double reference_error() const { return reference_error_; }

 private:
  struct EarlierFit {
    Values values;
    double residual;
    network::Activation activation;
  };

  double rms(std::span<const double> values) const;
  double size_of(const Values& values, std::size_t unknown, double uncertainty) const;
  void look_for_variations(const Values& values, std::span<const Values* const> others);

  problem::Points points_;  // those in features come last
  std::vector<double> feature_weights_;
  problem::Scales scales_;
  std::optional<Values> reference_;
  double reference_error_ = HUGE_VAL;
  std::vector<EarlierFit> earlier_fits_;
  std::vector<double> faint_variations_;  // by unknown; infinite unless two networks showed one
  bool took_for_constant_ = false, found_variation_ = false;
};

}  // namespace reprise::solve
