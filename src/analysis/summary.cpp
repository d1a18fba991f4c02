#include "reprise/analysis/summary.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "constants.h"
#include "diagnosis.h"
#include "pairs.h"
#include "verdicts.h"

namespace reprise::analysis {
namespace {

using store::Results;
using store::Row;

template <typename Measure>
std::vector<double> each(std::span<const Row> rows, Measure of_row) {
  std::vector<double> values(rows.size());
  std::ranges::transform(rows, values.begin(), of_row);
  return values;
}

/// What a kind's starting weights cost for one seed. A link of a chain bears all before it.
class SourceCosts {
 public:
  explicit SourceCosts(const Results& results) : results_(results) {}

  double epochs(int kind) {
    const int baseline = results_.plan().kinds[kind].baseline;
    const bool has_baseline = baseline >= 0 && results_.rows_of(baseline).size() > 0;
    const double own = results_.facts(has_baseline ? baseline : kind).epoch_operations;
    return operations(kind, own) / own;
  }

 private:
  /// A source without rows, as in a shard, is taken to cost `usual` operations an epoch.
  double operations(int kind, double usual) {
    const study::Plan& plan = results_.plan();
    const study::Kind& user = plan.kinds[kind];
    double total = 0;
    for (const int index : user.members.count > 0 ? plan.members(user) : plan.sources(user)) {
      const study::Kind& source = plan.kinds[index];
      const bool known = source.shown_as >= 0 && results_.rows_of(source.shown_as).size() > 0;
      const double epoch = known ? results_.facts(source.shown_as).epoch_operations : usual;
      total += source.epochs * epoch;
      if (source.sources.count == 0) continue;
      if (!before_link_.contains(index)) {
        const double setup =
            known ? mean(each(rows_of(results_, source.shown_as), &Row::setup_epochs)) : 0;
        const double earlier = operations(index, usual);
        before_link_[index] = earlier + setup * epoch;
      }
      total += before_link_[index];
    }
    return total;
  }

  const Results& results_;
  std::map<int, double> before_link_;  // operations spent before a link's first epoch
};

void note_choice(const Results& results, std::span<const Row> rows, KindSummary& summary) {
  const study::Plan& plan = results.plan();
  const std::span<const int> sources = plan.sources(plan.kinds[summary.kind]);
  std::vector<int> counts(sources.size());
  for (const Row& row : rows) {
    if (row.choice < 0 || ++counts[row.choice] <= summary.chosen_runs) continue;
    summary.chosen_runs = counts[row.choice];
    const study::Kind& source = plan.kinds[sources[row.choice]];
    summary.chosen = source.is_import() ? study::source_name(results.study(), source)
                                        : study::target_of(results.study(), source).name;
  }
}

KindSummary describe(const Results& results, int kind) {
  const std::span<const Row> rows = rows_of(results, kind);
  const auto values = [&](double train::FinalErrors::*field) {
    return each(rows, [&](const Row& row) { return measure(row, field); });
  };
  KindSummary summary;
  summary.kind = kind;
  summary.seeds = static_cast<int>(rows.size());
  summary.diverged = std::ranges::count(rows, train::Status::diverged, &Row::status);
  summary.no_gradient = std::ranges::count(rows, train::Status::no_gradient, &Row::status);
  const study::Kind& planned = results.plan().kinds[kind];
  if (const reuse::ReuseTraits& way = traits(planned.reuse);
      way.may_fall_back && !planned.is_control()) {
    summary.fell_back = std::ranges::count(rows, -1, &Row::choice);
    if (way.takes_many) note_choice(results, rows, summary);
  }
  summary.residual = median(values(&train::FinalErrors::residual));
  summary.residual_ratio =
      summary.residual / median(values(&train::FinalErrors::training_residual));
  summary.steepness = median(values(&train::FinalErrors::steepness));
  summary.setup_epochs = median(each(rows, &Row::setup_epochs));
  summary.library_epochs = mean(each(rows, &Row::library_epochs));

  const store::ModelFacts& facts = results.facts(kind);
  summary.has_reference = facts.reference != reference::Kind::none;
  if (!summary.has_reference) return summary;
  const std::vector<double> rms = values(&train::FinalErrors::rms);
  summary.median_rms = median(rms);
  summary.mean_rms = mean(rms);
  const std::vector<double> relative = values(&train::FinalErrors::relative_rms);
  summary.relative_rms = median(relative);
  summary.unsolved = std::ranges::count_if(relative, [](double e) { return e > solved_error; });
  summary.below_reference = summary.median_rms < resolution_factor * facts.reference_error;
  const auto missed = std::ranges::count_if(
      rows, [](const Row& row) { return row.errors.rms > resolution_factor * row.last_rms; });
  summary.under_resolved = 2 * missed > summary.seeds && !summary.below_reference;
  return summary;
}

/// Fewer for a large study, so that the work stays in bounds.
int resample_count(const Results& results) {
  // A resample of one comparison costs about its seeds plus a fixed part, in the budget's unit.
  constexpr double budget = 2e8, fixed_part = 25, fewest = 199, most = 999;
  double work = 1;
  for (std::size_t kind = 0; kind < results.plan().listed; ++kind) {
    if (results.plan().kinds[kind].baseline >= 0) work += fixed_part + results.plan().seeds;
  }
  return static_cast<int>(std::clamp(budget / work, fewest, most));
}

double targets_that_repay(const KindSummary& summary, Goal goal) {
  const SpeedUp& speed_up = summary.comparison.speed_ups[goal];
  if (!(summary.library_epochs > 0) || std::isnan(speed_up.value)) return unmeasured;
  const double saved = speed_up.scratch_cost - speed_up.cost;
  return saved > 0 ? std::ceil(summary.library_epochs / saved) : infinity;
}

/// A kind of reuse repeats nothing that is said of its baseline.
void diagnose(Diagnoser& diagnoser, KindSummary& kind, const KindSummary* scratch) {
  if (std::string text = diagnoser(kind); scratch == nullptr || text != scratch->diagnosis) {
    kind.diagnosis = std::move(text);
  }
}

const KindSummary* find_kind(std::span<const KindSummary> kinds, int kind) {
  const auto found = std::ranges::lower_bound(kinds, kind, {}, &KindSummary::kind);
  return found != kinds.end() && found->kind == kind ? &*found : nullptr;
}

void compare_with_controls(const Results& results, Comparer& comparer, Summary& summary) {
  for (const KindSummary& kind : summary.kinds) {
    const Pairs pairs(results, kind.kind, &Row::control_run);
    if (pairs.reuse.empty()) continue;
    KindSummary& again = summary.against_controls.emplace_back(kind);
    again.pairs = static_cast<int>(pairs.reuse.size());
    again.comparison = comparer.compare(pairs);
    withhold_unsupported(again, *find_kind(summary.kinds, results.plan().kinds[kind.kind].control));
  }
}

}  // namespace

const KindSummary* Summary::against_control(int kind) const {
  return find_kind(against_controls, kind);
}

Summary summarise(const Results& results, std::optional<double> target_error) {
  const study::Plan& plan = results.plan();
  Summary summary{.kinds = {}, .target_error = target_error, .resamples = resample_count(results)};
  summary.kinds.reserve(plan.listed);
  SourceCosts costs(results);
  Diagnoser diagnoser(results);
  for (int index = 0; index < static_cast<int>(plan.listed); ++index) {
    if (results.rows_of(index).size() == 0) continue;
    KindSummary& kind = summary.kinds.emplace_back(describe(results, index));
    kind.library_epochs += costs.epochs(index);
    if (kind.unsolved > kind.diverged) kind.other_branch = diagnoser.count_other_branch(index);
  }

  Comparer comparer(results, target_error, summary.resamples);
  compare_with_controls(results, comparer, summary);
  for (KindSummary& kind : summary.kinds) {
    const int baseline = plan.kinds[kind.kind].baseline;
    if (baseline < 0) kind.verdict = verdict_alone(kind);
    const Pairs pairs(results, kind.kind);
    kind.pairs = baseline < 0 ? 0 : static_cast<int>(pairs.reuse.size());
    if (kind.pairs == 0) {
      diagnose(diagnoser, kind, nullptr);
      continue;
    }
    const KindSummary* scratch = find_kind(summary.kinds, baseline);
    diagnose(diagnoser, kind, scratch);
    if (has_own_epochs(plan.kinds[kind.kind])) {
      kind.epoch_cost =
          results.facts(kind.kind).epoch_operations / results.facts(baseline).epoch_operations;
    }
    kind.comparison = comparer.compare(pairs);
    withhold_unsupported(kind, *scratch);
    // A basis is there to reach a given error, and seldom reaches scratch's last.
    const bool aims = target_error && plan.kinds[kind.kind].reuse == reuse::Reuse::basis;
    kind.repay_targets = targets_that_repay(kind, aims ? user_goal : final_goal);
  }
  pass_verdicts(summary);
  summarise_constants(results, summary);
  return summary;
}

}  // namespace reprise::analysis
