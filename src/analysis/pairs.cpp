#include "pairs.h"

#include <algorithm>
#include <cmath>

namespace reprise::analysis {
namespace {

Side side_of(const store::Results& results, std::span<const std::size_t> rows,
             CurveReader& curves) {
  const bool has_reference =
      results.facts(results.rows()[rows[0]].kind).reference != reference::Kind::none;
  Side side;
  for (const std::size_t index : rows) {
    const store::Row& row = results.rows()[index];
    const double error =
        measure(row, has_reference ? &train::FinalErrors::rms : &train::FinalErrors::residual);
    side.final_error.push_back(std::isnan(error) ? infinity : error);
    side.setup_epochs.push_back(row.setup_epochs);
  }
  if (has_reference) side.curve = [rows, &curves](std::size_t run) { return curves(rows[run]); };
  return side;
}

}  // namespace

Pairs::Pairs(const store::Results& results, int kind) {
  const store::Results::Range range = results.rows_of(kind);
  for (std::size_t row = range.first; row < range.last; ++row) {
    const int baseline = results.rows()[row].baseline_run;
    if (baseline < 0) continue;
    reuse.push_back(row);
    scratch.push_back(baseline);
  }
}

std::span<const float> CurveReader::operator()(std::size_t row) {
  constexpr std::size_t block_values = 16'384;
  const std::size_t length = results_.study().schedule.kept.size();
  if (row < held_.first || row >= held_.last) {
    held_ = {row, std::min(row + 1 + block_values / length, results_.rows().size())};
    values_ = results_.curves(store::Curve::rms, held_);
  }
  return std::span(values_).subspan((row - held_.first) * length, length);
}

double measure(const store::Row& row, double train::FinalErrors::*field) {
  return row.status == train::Status::diverged ? infinity : row.errors.*field;
}

Comparer::Comparer(const store::Results& results, std::optional<double> user_error, int resamples)
    : results_(results), user_error_(user_error), resamples_(resamples) {}

Comparison Comparer::compare(const Pairs& pairs) {
  if (!baselines_.contains(pairs.scratch)) {
    const std::size_t count = pairs.scratch.size();
    baselines_.try_emplace(pairs.scratch, side_of(results_, pairs.scratch, scratch_curves_),
                           results_.study().schedule.kept, user_error_,
                           bootstraps_.try_emplace(count, count, resamples_).first->second);
  }
  return baselines_.at(pairs.scratch).compare(side_of(results_, pairs.reuse, reuse_curves_));
}

}  // namespace reprise::analysis
