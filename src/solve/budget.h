#pragma once

#include <functional>
#include <utility>

#include "reprise/base/threads.h"

namespace reprise::solve {

/// The operations that an entry of a Jacobian takes as long as, from timings of the shipped cases.
inline constexpr double jacobian_entry_work = 300;

/// The time allowed, and the work done so far.
class Budget {
 public:
  /// Once `is_stopped` gives true, no time is left. If it `is_counted`, time passes with the work
  /// and not with a clock.
  Budget(double seconds, std::function<bool()> is_stopped, bool is_counted = false)
      : seconds_(seconds), is_stopped_(std::move(is_stopped)), is_counted_(is_counted) {}

  double seconds_left() const { return is_stopped_() ? -1 : seconds_ - elapsed(); }

  /// As if on one idle core, so that threads and load change when the work ends but not what is
  /// done.
  double elapsed() const { return is_counted_ ? work_ / counted_rate : clock_.seconds(); }

  /// Floating-point operations, by a count that is the same on any machine.
  double work() const { return work_; }

  /// Records a piece of work that began when elapsed() was `began`.
  void spend(double operations, double began) {
    work_ += operations;
    // Large pieces run at the best rate, and are the ones worth predicting.
    if (operations > largest_ / 4) rate_ = operations / (elapsed() - began);
    if (operations > largest_) largest_ = operations;
  }

  /// Records work whose speed says nothing of that of least squares.
  void count(double operations) { work_ += operations; }

  /// How many operations there is still time for.
  double affordable() const { return safety * rate_ * seconds_left(); }

 private:
  // Empirical: work that takes long enough to time, and a slow core's operations in a second.
  static constexpr double least_timed_work = 1e8, first_rate = 5e9, safety = 0.9;

  /// About a fast core's.
  static constexpr double counted_rate = 5e10;

  WorkClock clock_;
  double seconds_;
  std::function<bool()> is_stopped_;
  bool is_counted_;
  double work_ = 0, largest_ = least_timed_work, rate_ = first_rate;
};

}  // namespace reprise::solve
