#pragma once

#include <optional>
#include <vector>

#include "solve/error_estimator.h"
#include "solve/sequence.h"
#include "solve/windows/window_march.h"

namespace reprise::solve {

/// Marches over the whole of time, each with more units and shorter windows than the one before,
/// and each judged by its distance from that.
class WindowSequence final : public Sequence {
 public:
  WindowSequence(Task& task, const Evolution& evolution, const ErrorEstimator& estimator,
                 SpaceLayout::Kind kind);

  /// For a problem like one that windows have solved.
  void go_first();

  /// Units to try as well, if these seem unstable. Waves can raise a spurious ripple at a wall
  /// whose condition is met only roughly, and a moving mesh is drawn to that and feeds it.
  std::optional<SpaceLayout::Kind> steadier_kind() const;

  std::optional<Fit> fit_next() override;
  double next_work() const override;
  bool is_untried() const override;

 private:
  double planned_growth() const;
  bool refine();
  WindowMarch march();
  Fit judged(const WindowMarch& marched);

  Task& task_;
  const Evolution& evolution_;
  const ErrorEstimator& estimator_;
  SpaceLayout layout_;
  std::vector<double> sizes_;  // of the unknowns
  double accuracy_;
  int marches_ = 0;

  // Of the last march.
  SpaceLayout::Remainder remainder_;
  double last_work_ = 0, last_seconds_ = 0;

  // Of the last that reached the end.
  std::optional<Values> values_;
  double gap_ = HUGE_VAL, residual_ = HUGE_VAL;
};

/// The kinds of units that suit an evolution.
std::vector<SpaceLayout::Kind> window_kinds(const Evolution& evolution);

}  // namespace reprise::solve
