#pragma once

#include <optional>

#include "reprise/solve/deep.h"
#include "solve/inverse/constrained_fit.h"
#include "solve/sequence.h"
#include "solve/task.h"

namespace reprise::solve {

/// A network whose hidden layers are trained together with the constants. The weight on the
/// equations rises from level to level while the noise of the data leaves room for that.
class DeepInverseSequence final : public Sequence {
 public:
  explicit DeepInverseSequence(Task& task);

  std::optional<Fit> fit_next() override;
  double next_work() const override { return last_work_; }
  bool is_untried() const override;

 private:
  Task& task_;
  std::optional<DeepTraining> training_;
  Weighting weighting_;
  double last_work_;
};

}  // namespace reprise::solve
