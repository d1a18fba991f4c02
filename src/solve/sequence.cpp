#include "solve/sequence.h"

#include <algorithm>
#include <cmath>

namespace reprise::solve {

/// A sequence's cost is multiplied by its error over the best one, up to `most_lag`. It is divided
/// by `fast_discount` while a level divides its residual by `fast_gain`. These are empirical.
constexpr double most_lag = 50, fast_gain = 4, fast_discount = 10;

void Sequence::note_error(double estimate) {
  error_gain = estimate < error ? error / estimate : 1;
  error = std::min(error, estimate);
}

std::optional<Fit> advanced(Sequence& sequence, const Budget& budget) {
  const double before = budget.work();
  std::optional<Fit> fit = sequence.fit_next();
  sequence.work += budget.work() - before;
  if (fit) ++sequence.levels;
  sequence.finished = sequence.finished || !fit;
  return fit;
}

Sequence* most_promising(std::span<Sequence* const> sequences, double tolerance) {
  const Sequence& leader = **std::ranges::min_element(sequences, {}, &Sequence::error);
  // Trying out a costly sequence could take the time that the leader needs for two more levels.
  const double reach = std::pow(std::min(leader.gain, leader.error_gain), 2);
  const bool is_nearly_met = !leader.finished && leader.error <= tolerance * reach;
  const auto price = [&](const Sequence* sequence) {
    if (sequence->finished) return HUGE_VAL;
    const bool lags = sequence->error > leader.error && (is_nearly_met || !sequence->is_untried());
    const double behind = lags ? std::min(most_lag, sequence->error / leader.error) : 1;
    return (sequence->work + sequence->next_work()) * sequence->cost_factor * behind /
           (sequence->gain > fast_gain ? fast_discount : 1);
  };
  Sequence* sequence = *std::ranges::min_element(sequences, {}, price);
  return sequence->finished ? nullptr : sequence;
}

}  // namespace reprise::solve
