#include "solve/windows/step_control.h"

#include <algorithm>
#include <cmath>

#include "solve/windows/stage_rows.h"

namespace reprise::solve {
namespace {

// These constants are empirical.

/// Widths, as parts of the length of time.
constexpr double first_width = 1.0 / 32, widest_window = 1.0 / 4, narrowest_window = 1e-12;

/// A window may be this much wider than planned, rather than leave a sliver.
constexpr double most_stretch = 1.1;

/// The factors on the width. The last is the largest after a window that has no solution, or
/// after two in a row that err too much.
constexpr double width_safety = 0.8, least_width_factor = 0.1, most_width_factor = 2.5;
constexpr double firm_factor = 0.3;

/// An error is that of a jump if it falls with less than the first power of the width, while that
/// falls by the second. A corner of the heat equation gives a power of 1/4.
constexpr double jump_power = 0.4, jump_narrowing = 10;

/// A jump in a window of this part of the length counts in full.
constexpr double short_window = 1e-2;

}  // namespace

StepControl::StepControl(double length, double accuracy)
    : length_(length), accuracy_(accuracy), planned_(first_width * length) {}

bool StepControl::is_stuck() const { return planned_ < narrowest_window * length_; }

double StepControl::step_toward(double time, double stop) {
  meets_stop_ = std::abs(stop - time) < most_stretch * planned_;
  return meets_stop_ ? stop : time + std::copysign(planned_, stop - time);
}

/// Where the conditions disagree with the state, that jumps at once, and no width cuts the error.
bool StepControl::is_jump(double width, double error) const {
  const auto wider = std::find_if(rejections_.rbegin(), rejections_.rend(), [&](const auto& tried) {
    return tried.width >= jump_narrowing * width;
  });
  return wider != rejections_.rend() &&
         error > wider->error * std::pow(width / wider->width, jump_power);
}

bool StepControl::accepts(double width, double error, bool may_widen) {
  // The error of a jump is not passed on, so it counts only for the window's part of the time.
  const double counted = is_jump(width, error)
                             ? error * std::sqrt(std::min(1.0, width / (short_window * length_)))
                             : error;
  const double factor = std::clamp(width_safety * std::pow(accuracy_ / counted, 1.0 / stage_count),
                                   least_width_factor, may_widen ? most_width_factor : 1);
  if (!(counted <= accuracy_)) {
    planned_ = width * (std::isinf(error)     ? firm_factor
                        : rejections_.empty() ? factor
                                              : std::min(factor, firm_factor));
    rejections_.push_back({width, error});
    return false;
  }
  rejections_.clear();
  worst_error_ = std::max(worst_error_, counted);
  // A stop just ahead says nothing of how wide a window may be.
  planned_ =
      std::min(std::max(width * factor, meets_stop_ ? planned_ : 0), widest_window * length_);
  return true;
}

}  // namespace reprise::solve
