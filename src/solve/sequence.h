#pragma once

#include <optional>
#include <span>
#include <vector>

#include "solve/approximation.h"
#include "solve/budget.h"

namespace reprise::solve {

/// A network, and what is known of its error apart from the reference.
struct Fit {
  Attempt attempt;

  /// If not, it may be a mere copy of an earlier network, so its agreement proves nothing.
  bool converged = true;

  /// The estimate is at least this.
  double least_error = 0;

  /// At the estimator's points, a solution that was found apart from this one. The estimate is then
  /// the distance from it plus `least_error`, and earlier networks have no say.
  std::optional<Values> peer{};

  /// Multiplies the error that is extrapolated from earlier networks.
  double caution = 1;

  /// Rising coordinates along each axis, about as far apart as those of the points it was fitted
  /// on.
  std::vector<std::vector<double>> samples{};
};

/// Divides the cost of a sequence that a library has shown to suit. Empirical.
inline constexpr double library_discount = 10;

/// A way to make ever better networks for one problem, level by level.
class Sequence {
 public:
  virtual ~Sequence() = default;

  /// Nothing if time or memory allow no further level. The caller then sets `finished`.
  virtual std::optional<Fit> fit_next() = 0;

  /// The operations that the next level is expected to take.
  virtual double next_work() const = 0;

  /// Whether its error says nothing yet of how far it will get.
  virtual bool is_untried() const = 0;

  /// Takes the estimated error of the last level.
  void note_error(double estimate);

  /// Multiplies this sequence's work when the next to advance is chosen.
  double cost_factor = 1;

  int levels = 0;
  double error = 1;       // the least so far
  double gain = 1;        // by which the last level cut the residual
  double error_gain = 1;  // and the least error
  double work = 0;
  bool finished = false;
};

/// The next level, with its work counted. Without one, the sequence is finished.
std::optional<Fit> advanced(Sequence& sequence, const Budget& budget);

/// Divides the work among the sequences, with more for one that is ahead or gaining fast. Null once
/// all are finished.
Sequence* most_promising(std::span<Sequence* const> sequences, double tolerance);

}  // namespace reprise::solve
