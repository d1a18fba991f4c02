#pragma once

#include <stdexcept>
#include <stop_token>
#include <utility>

namespace reprise::reference {

/// A method cannot go on. The text completes "there is no reference, because".
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A failure that no other mesh or start can mend.
struct LimitReached : Failure {
  using Failure::Failure;
};

inline constexpr const char* too_much_work = "it needs more work than is allowed";
inline constexpr const char* was_stopped = "it was stopped";

/// Counts work, so that where a method gives up depends on the problem and never on a clock.
/// The unit is one operation of a dense product; slower operations count as several.
class WorkBudget {
 public:
  WorkBudget(double limit, std::stop_token stop) : limit_(limit), stop_(std::move(stop)) {}

  /// To be called before the work is done.
  void spend(double work) {
    if (stop_.stop_requested()) throw LimitReached(was_stopped);
    if ((spent_ += work) > limit_) throw LimitReached(too_much_work);
  }

  /// To be called before a table of that many numbers is made.
  static void require_memory(double numbers) {
    if (numbers > most_numbers) throw LimitReached("it needs more memory than is allowed");
  }

  double spent() const { return spent_; }
  double left() const { return limit_ - spent_; }
  void lower_limit(double limit) { limit_ = limit < limit_ ? limit : limit_; }
  const std::stop_token& stop() const { return stop_; }

 private:
  static constexpr double most_numbers = 2.5e7;  // 200 MB

  double limit_;
  double spent_ = 0;
  std::stop_token stop_;
};

}  // namespace reprise::reference
