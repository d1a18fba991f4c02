#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "reprise/base/lru_cache.h"
#include "reprise/train/trainer.h"
#include "tune/candidates.h"
#include "tune/cases.h"

namespace reprise::tune {

/// The most seeds that one problem is tried on, under one method and one candidate.
inline constexpr int most_seeds = 32;

/// A training from scratch: of one seed, or of a batch if the shallow kernel takes them at once.
struct Pilot {
  int candidate = 0, case_index = 0;
  problem::Method method = problem::Method::penalty;
  int repeat = 0;  // each has seeds of its own
};

/// A pilot after some epochs.
struct Measurement {
  int epochs = 0;

  /// For each seed: the relative error or, without a reference, the relative residual. Infinite if
  /// the run diverged.
  std::vector<double> errors;

  // Of the seed with the largest error
  double error = 0;  // or what stands for it
  train::Run run{};
};

/// Trains pilots on demand, remembers how they ended, and counts their work. Work is in the seconds
/// that its counted operations would take on one usual core.
class Pilots {
 public:
  Pilots(const study::Study& study, const std::vector<Case>& cases, const Candidates& candidates);

  /// Of the whole training, whether or not it has begun.
  double work_of(const Pilot& pilot, int epochs);

  int seeds_in(const Pilot& pilot) { return setup_of(pilot).seeds; }

  /// Trains on if need be. Null if that would take the work past its limit.
  const Measurement* measure(const Pilot& pilot, int epochs);

  /// The same, unless it was under that error when last measured. Short of work, gives `latest`.
  const Measurement* measure_unless_under(double error, const Pilot& pilot, int epochs);

  /// What has been measured, by the epochs.
  const std::map<int, Measurement>& history(const Pilot& pilot);

  /// The last of those that has no more epochs than these, or null.
  const Measurement* latest(const Pilot& pilot, int epochs = std::numeric_limits<int>::max());

  /// The root of the loss at unseen points, in the problem's own scales whatever the study's.
  double residual_of(const Pilot& pilot, const Measurement& measured);

  const reference::Reference& reference_of(int case_index);

  double work() const { return work_; }
  void limit_work(double limit) { limit_ = limit; }

 private:
  /// What the repeats of a pilot share.
  struct Setup {
    train::Model model;
    std::uint64_t identity;
    int seeds;  // in one pilot
    double epoch_work, measuring_work;
  };

  const Setup& setup_of(const Pilot& pilot);
  train::Model with_data_of(train::Model model, const Pilot& pilot);
  std::uint64_t identity_of(const Pilot& pilot);
  std::vector<train::Run> train(const Pilot& pilot, std::vector<train::RunState>& states,
                                int epochs);

  const std::vector<Case>& cases_;
  const Candidates& candidates_;
  std::vector<std::int64_t> seeds_;  // none of which the study has
  double work_ = 0, limit_ = 0;
  std::map<std::tuple<int, int, problem::Method>, Setup> setups_;
  std::map<std::uint64_t, reference::Reference> references_;
  std::map<std::uint64_t, std::map<int, Measurement>> histories_;

  // A pilot whose state was dropped starts again, and comes to the same bits.
  LruCache<std::unique_ptr<train::Trainer>> trainers_{4};
  LruCache<std::vector<train::RunState>> states_{64};
};

}  // namespace reprise::tune
