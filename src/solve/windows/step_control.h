#pragma once

#include <vector>

namespace reprise::solve {

/// Chooses the widths of the windows of a partial equation, from the errors that they make.
class StepControl {
 public:
  /// For a time of that length.
  StepControl(double length, double accuracy);

  /// The end of the next window to try, which does not pass the stop.
  double step_toward(double time, double stop);

  /// Judges that window, and plans the next. The error is infinite if it has no solution.
  bool accepts(double width, double error, bool may_widen);

  bool is_stuck() const;

  /// Of the accepted windows.
  double worst_error() const { return worst_error_; }

 private:
  struct Rejection {
    double width, error;
  };

  bool is_jump(double width, double error) const;

  double length_, accuracy_, planned_;
  bool meets_stop_ = false;
  double worst_error_ = 0;
  std::vector<Rejection> rejections_;  // since the last window that was accepted
};

}  // namespace reprise::solve
