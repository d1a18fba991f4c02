#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "reprise/analysis/statistics.h"

namespace reprise::analysis {

/// The runs on one side of a comparison. Entry i of each side has the same seed.
struct Side {
  std::vector<double> final_error;  // infinite if diverged
  std::vector<double> setup_epochs;

  /// A run's RMS at the kept epochs, valid until the next call. Empty without a reference.
  std::function<std::span<const float>(std::size_t)> curve;

  /// The counted work up to each kept epoch, in the unit of `setup_epochs`, with one epoch for the
  /// first evaluation. Empty if every epoch costs that unit.
  std::vector<double> work{};
};

/// The errors at which speed-ups are taken: scratch's median after 10% and 100% of the epochs, and
/// one that the user sets.
enum Goal { early_goal, final_goal, user_goal, goal_count };

/// What a value is of the true one, when a median run never reached the error.
enum class Bound { exact, at_least, at_most };

struct SpeedUp {
  double error = unmeasured;

  /// Medians of the set-up, and the work up to the first epoch from which a run stays at or under
  /// the error.
  double scratch_cost = unmeasured;
  double cost = unmeasured;

  double value = unmeasured;  // as it stays if neither side got there
  Bound bound = Bound::exact;
  Interval interval;
};

struct Comparison {
  std::array<SpeedUp, goal_count> speed_ups;

  /// The mean over seeds and over the first 10% of the epochs of log10(scratch RMS / reuse RMS).
  double gain = unmeasured;
  Interval gain_interval;

  /// Reuse's median final error over scratch's.
  double error_ratio = unmeasured;
  Interval error_ratio_interval;

  /// Of signed_rank_test() on each seed's gain and final errors; negative where reuse is worse.
  double gain_p = unmeasured;
  double error_p = unmeasured;
};

/// The index of the first kept epoch that is at least 10% of the last.
std::size_t early_index(std::span<const int> epochs);

/// Scratch runs, ready to be compared with any number of kinds of reuse.
class Baseline {
 public:
  /// The bootstrap, for as many pairs as there are runs, and the epochs must outlive this.
  Baseline(const Side& scratch, std::span<const int> epochs, std::optional<double> user_error,
           const Bootstrap& bootstrap);

  Comparison compare(const Side& reuse) const;

 private:
  /// Scratch's median RMS is an estimate too, so each resample aims at an error of its own.
  struct Aim {
    std::vector<double> errors;        // the distinct ones; empty if there is no such goal
    std::vector<int> error_of;         // by resample
    std::vector<double> scratch_cost;  // by resample
  };
  struct CurveMeasures {
    std::vector<double> early_log;                      // by run
    std::array<std::vector<double>, goal_count> costs;  // medians, by resample
  };

  Aim aim_at_median(std::span<const double> errors) const;
  CurveMeasures measure_curves(const Side& side) const;
  double work_until(const Side& side, std::size_t kept) const;
  double whole_cost(const Side& side) const;
  SpeedUp speed_up(Goal goal, std::span<const double> costs, double whole) const;
  std::vector<double> medians(std::span<const double> values) const;

  std::span<const int> epochs_;
  const Bootstrap& bootstrap_;
  double whole_;
  std::vector<double> early_weights_;
  std::array<Aim, goal_count> aims_;
  std::vector<double> early_log_, final_error_, median_error_;
};

}  // namespace reprise::analysis
