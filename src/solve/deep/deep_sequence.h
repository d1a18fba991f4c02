#pragma once

#include <vector>

#include "reprise/solve/deep.h"
#include "solve/error_estimator.h"
#include "solve/fixed/collocation.h"
#include "solve/sequence.h"
#include "solve/task.h"

namespace reprise::solve {

/// A network whose hidden layers are trained, after ever more epochs. Its earlier states are no
/// check on it, so unless the reference is fine enough, a second one is trained from other weights.
class DeepSequence final : public Sequence {
 public:
  DeepSequence(Task& task, const ErrorEstimator& estimator);

  /// Goes on from a network that is already close, and ahead of other sequences.
  void resume_from(const Network& start);

  std::optional<Fit> fit_next() override;
  double next_work() const override;
  bool is_untried() const override;

 private:
  std::size_t networks() const;

  Task& task_;
  const ErrorEstimator& estimator_;
  std::vector<DeepTraining> trainings_;
  bool is_resumed_ = false;
  double last_work_;
};

/// For a network that has no layout: its diagnosis, and what stands for Fit::samples.
Diagnosis diagnose_trained(Task& task, const Network& network);
std::vector<std::vector<double>> trained_samples(const problem::Domain& domain);

}  // namespace reprise::solve
