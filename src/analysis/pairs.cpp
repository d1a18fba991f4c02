#include "pairs.h"

#include <algorithm>
#include <cmath>

namespace reprise::analysis {
namespace {

/// Side::work, in units of so many operations.
std::vector<double> work_of(const store::ModelFacts& facts, std::span<const int> kept,
                            double unit) {
  if (facts.stages.empty() && facts.epoch_operations == unit) return {};
  const std::vector<train::StageCost> alike{{0, facts.epoch_operations}};
  const std::span stages = facts.stages.empty() ? alike : facts.stages;
  std::vector<double> work;
  for (const int epoch : kept) {
    double operations = stages.front().operations;
    for (std::size_t i = 0; i < stages.size(); ++i) {
      const std::int64_t next = i + 1 < stages.size() ? stages[i + 1].first_epoch : epoch;
      const std::int64_t taken = std::min<std::int64_t>(epoch, next) - stages[i].first_epoch;
      if (taken > 0) operations += double(taken) * stages[i].operations;
    }
    work.push_back(operations / unit);
  }
  return work;
}

const store::ModelFacts& facts_of_row(const store::Results& results, std::size_t row) {
  return results.facts(results.rows()[row].kind);
}

/// Its costs are in epochs of so many operations.
Side side_of(const store::Results& results, std::span<const std::size_t> rows, CurveReader& curves,
             double unit) {
  const store::ModelFacts& facts = facts_of_row(results, rows[0]);
  const bool has_reference = facts.reference != reference::Kind::none;
  Side side;
  side.work = work_of(facts, results.study().schedule.kept, unit);
  for (const std::size_t index : rows) {
    const store::Row& row = results.rows()[index];
    const double error =
        measure(row, has_reference ? &train::FinalErrors::rms : &train::FinalErrors::residual);
    side.final_error.push_back(std::isnan(error) ? infinity : error);
    side.setup_epochs.push_back(row.setup_epochs * (facts.epoch_operations / unit));
  }
  if (has_reference) side.curve = [rows, &curves](std::size_t run) { return curves(rows[run]); };
  return side;
}

}  // namespace

Pairs::Pairs(const store::Results& results, int kind, int store::Row::*partner) {
  const store::Results::Range range = results.rows_of(kind);
  for (std::size_t row = range.first; row < range.last; ++row) {
    const int baseline = results.rows()[row].*partner;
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
  const double unit = facts_of_row(results_, pairs.scratch[0]).epoch_operations;
  if (!baselines_.contains(pairs.scratch)) {
    const std::size_t count = pairs.scratch.size();
    baselines_.try_emplace(pairs.scratch, side_of(results_, pairs.scratch, scratch_curves_, unit),
                           results_.study().schedule.kept, user_error_,
                           bootstraps_.try_emplace(count, count, resamples_).first->second);
  }
  return baselines_.at(pairs.scratch).compare(side_of(results_, pairs.reuse, reuse_curves_, unit));
}

}  // namespace reprise::analysis
