#pragma once

#include <vector>

#include "solve/error_estimator.h"
#include "solve/sequence.h"

namespace reprise::solve {

/// Estimates the numerical errors of networks that were fitted with constants or data.
class InverseJudge {
 public:
  explicit InverseJudge(const problem::Problem& problem);

  /// Sets the attempt's error and its constants', and keeps it to compare later ones with.
  void estimate(Fit& fit, ErrorEstimator& estimator);

  /// The error that shows where another network has met both the equations and the data better.
  double shortfall(const Attempt& attempt) const;

 private:
  struct Earlier {
    Inference inference;
    double residual;
    network::Activation activation;
  };

  const problem::Problem& problem_;

  /// If so, each network settles what the data leave open in its own way, and they need not agree.
  bool is_open_;
  std::vector<Earlier> earlier_;
};

}  // namespace reprise::solve
