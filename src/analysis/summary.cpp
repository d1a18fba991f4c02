#include "reprise/analysis/summary.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "pairs.h"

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

/// What training the sources cost for one seed, in the kind's own epochs.
double source_epochs(const Results& results, int kind) {
  const study::Plan& plan = results.plan();
  const study::Kind& user = plan.kinds[kind];
  double total = 0;
  for (const int index : user.members.count > 0 ? plan.members(user) : plan.sources(user)) {
    const study::Kind& source = plan.kinds[index];
    const bool known = source.shown_as >= 0 && results.rows_of(source.shown_as).size() > 0;
    total += source.epochs * results.facts(known ? source.shown_as : kind).epoch_operations;
  }
  return total / results.facts(kind).epoch_operations;
}

void note_choice(const Results& results, std::span<const Row> rows, KindSummary& summary) {
  const study::Plan& plan = results.plan();
  const std::span<const int> sources = plan.sources(plan.kinds[summary.kind]);
  std::vector<int> counts(sources.size());
  for (const Row& row : rows) {
    if (row.choice < 0 || ++counts[row.choice] <= summary.chosen_runs) continue;
    summary.chosen_runs = counts[row.choice];
    summary.chosen = study::target_of(results.study(), plan.kinds[sources[row.choice]]).name;
  }
}

KindSummary describe(const Results& results, int kind) {
  const Results::Range range = results.rows_of(kind);
  const std::span<const Row> rows = results.rows().subspan(range.first, range.size());
  const auto values = [&](double train::FinalErrors::*field) {
    return each(rows, [&](const Row& row) { return measure(row, field); });
  };
  KindSummary summary;
  summary.kind = kind;
  summary.seeds = static_cast<int>(rows.size());
  summary.diverged = std::ranges::count(rows, train::Status::diverged, &Row::status);
  if (const reuse::ReuseTraits& way = traits(results.plan().kinds[kind].reuse); way.may_fall_back) {
    summary.fell_back = std::ranges::count(rows, -1, &Row::choice);
    if (way.takes_many) note_choice(results, rows, summary);
  }
  summary.residual = median(values(&train::FinalErrors::residual));
  summary.residual_ratio =
      summary.residual / median(values(&train::FinalErrors::training_residual));
  summary.steepness = median(values(&train::FinalErrors::steepness));
  summary.setup_epochs = median(each(rows, &Row::setup_epochs));
  summary.library_epochs = source_epochs(results, kind) + mean(each(rows, &Row::library_epochs));

  const store::ModelFacts& facts = results.facts(kind);
  summary.has_reference = facts.reference != reference::Kind::none;
  if (!summary.has_reference) return summary;
  const std::vector<double> rms = values(&train::FinalErrors::rms);
  summary.median_rms = median(rms);
  summary.mean_rms = mean(rms);
  summary.relative_rms = median(values(&train::FinalErrors::relative_rms));
  summary.below_reference = summary.median_rms < resolution_factor * facts.reference_error;
  const auto missed = std::ranges::count_if(
      rows, [](const Row& row) { return row.errors.rms > resolution_factor * row.last_rms; });
  summary.under_resolved = 2 * missed > summary.seeds && !summary.below_reference;
  return summary;
}

/// Fewer for a large study, so that the work stays in bounds.
int resample_count(const Results& results) {
  double work = 1;
  for (std::size_t kind = 0; kind < results.plan().listed; ++kind) {
    if (results.plan().kinds[kind].baseline >= 0) work += 25.0 + results.plan().seeds;
  }
  return static_cast<int>(std::clamp(2e8 / work, 199.0, 999.0));
}

double targets_that_repay(const KindSummary& summary) {
  const SpeedUp& speed_up = summary.comparison.speed_ups[final_goal];
  if (!(summary.library_epochs > 0) || std::isnan(speed_up.value)) return unmeasured;
  const double saved = speed_up.scratch_cost - speed_up.cost;
  return saved > 0 ? std::ceil(summary.library_epochs / saved) : infinity;
}

bool unsolved(const KindSummary& summary) { return summary.relative_rms > solved_error; }

/// Takes back what the runs cannot support, before any test is counted.
void withhold_nonsense(KindSummary& summary, const KindSummary& scratch) {
  Comparison& comparison = summary.comparison;
  if (summary.below_reference && scratch.below_reference) {
    comparison.error_p = comparison.error_ratio = unmeasured;
    comparison.error_ratio_interval = {};
    comparison.speed_ups[final_goal] = {};
  }
  if (unsolved(summary) && unsolved(scratch)) {
    summary.verdict = Verdict::not_solved;
  } else if (summary.under_resolved || scratch.under_resolved) {
    summary.verdict = Verdict::under_resolved;
  } else {
    return;
  }
  comparison.speed_ups = {};
  comparison.gain_p = comparison.error_p = unmeasured;
}

Verdict verdict_of(double adjusted_p) {
  if (std::isnan(adjusted_p)) return Verdict::none;
  if (std::abs(adjusted_p) > 1 - confidence) return Verdict::unclear;
  return std::signbit(adjusted_p) ? Verdict::harms : Verdict::helps;
}

void pass_verdicts(Summary& summary) {
  std::vector<double> p_values;
  for (const KindSummary& kind : summary.kinds) {
    p_values.insert(p_values.end(), {kind.comparison.gain_p, kind.comparison.error_p});
  }
  summary.tests = std::ranges::count_if(p_values, [](double p) { return !std::isnan(p); });
  p_values = holm_adjusted(std::move(p_values));
  for (auto p = p_values.begin(); KindSummary & kind : summary.kinds) {
    kind.early_verdict = verdict_of(kind.comparison.gain_p = *p++);
    kind.final_verdict = verdict_of(kind.comparison.error_p = *p++);
    if (kind.pairs == 0 || kind.verdict != Verdict::none) continue;
    const bool helps = kind.early_verdict == Verdict::helps || kind.final_verdict == Verdict::helps;
    const bool harms = kind.early_verdict == Verdict::harms || kind.final_verdict == Verdict::harms;
    kind.verdict = helps == harms ? Verdict::unclear : helps ? Verdict::helps : Verdict::harms;
  }
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"", "helps", "harms", "unclear", "not solved", "under-resolved"};
  return names.at(static_cast<std::size_t>(verdict));
}

Summary summarise(const Results& results, std::optional<double> target_error) {
  const study::Plan& plan = results.plan();
  Summary summary{.kinds = {}, .target_error = target_error, .resamples = resample_count(results)};
  summary.kinds.reserve(plan.listed);
  for (int kind = 0; kind < static_cast<int>(plan.listed); ++kind) {
    if (results.rows_of(kind).size() > 0) summary.kinds.push_back(describe(results, kind));
  }

  Comparer comparer(results, target_error, summary.resamples);
  for (KindSummary& kind : summary.kinds) {
    const int baseline = plan.kinds[kind.kind].baseline;
    if (baseline < 0) {
      if (kind.under_resolved) kind.verdict = Verdict::under_resolved;
      if (unsolved(kind)) kind.verdict = Verdict::not_solved;
      continue;
    }
    const Pairs pairs(results, kind.kind);
    kind.pairs = static_cast<int>(pairs.reuse.size());
    if (kind.pairs == 0) continue;
    kind.comparison = comparer.compare(pairs);
    withhold_nonsense(kind,
                      *std::ranges::lower_bound(summary.kinds, baseline, {}, &KindSummary::kind));
    kind.repay_targets = targets_that_repay(kind);
  }
  pass_verdicts(summary);
  return summary;
}

}  // namespace reprise::analysis
