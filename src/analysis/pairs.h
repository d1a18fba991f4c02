#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "reprise/analysis/comparison.h"
#include "reprise/store/results.h"

namespace reprise::analysis {

inline std::span<const store::Row> rows_of(const store::Results& results, int kind) {
  const store::Results::Range range = results.rows_of(kind);
  return results.rows().subspan(range.first, range.size());
}

/// The rows of a kind that have their baseline, or else their control, and those runs.
struct Pairs {
  Pairs(const store::Results& results, int kind,
        int store::Row::*partner = &store::Row::baseline_run);
  std::vector<std::size_t> reuse, scratch;
};

/// Reads RMS curves a block of rows at a time, since a read costs more than a short curve.
class CurveReader {
 public:
  explicit CurveReader(const store::Results& results) : results_(results) {}

  /// Valid until the next call.
  std::span<const float> operator()(std::size_t row);

 private:
  const store::Results& results_;
  store::Results::Range held_;
  std::vector<float> values_;
};

/// A final measure of a run: infinite if it diverged.
double measure(const store::Row& row, double train::FinalErrors::*field);

/// Keeps what comparisons share: the resamples, and each baseline's own statistics.
class Comparer {
 public:
  Comparer(const store::Results& results, std::optional<double> user_error, int resamples);

  /// Of at least one pair.
  Comparison compare(const Pairs& pairs);

 private:
  const store::Results& results_;
  std::optional<double> user_error_;
  int resamples_;
  CurveReader scratch_curves_{results_}, reuse_curves_{results_};
  std::map<std::size_t, Bootstrap> bootstraps_;             // by the number of pairs
  std::map<std::vector<std::size_t>, Baseline> baselines_;  // by their rows
};

}  // namespace reprise::analysis
