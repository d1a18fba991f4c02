#include "verdicts.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace reprise::analysis {
namespace {

/// A test's verdict stands only if the interval that a reader would quote agrees with it.
Verdict verdict_of(double adjusted_p, bool looks_better, bool looks_worse) {
  if (std::isnan(adjusted_p)) return Verdict::none;
  if (std::abs(adjusted_p) > 1 - confidence) return Verdict::unclear;
  if (std::signbit(adjusted_p)) return looks_worse ? Verdict::harms : Verdict::unclear;
  return looks_better ? Verdict::helps : Verdict::unclear;
}

Verdict combined(Verdict early, Verdict end) {
  if (end == Verdict::helps) return early == Verdict::harms ? Verdict::unclear : end;
  if (end == Verdict::harms) return early == Verdict::helps ? Verdict::unclear : end;
  if (early == Verdict::helps) return Verdict::helps_early;
  return early == Verdict::harms ? Verdict::harms_early : Verdict::unclear;
}

void require_lead_over_control(KindSummary& kind, const KindSummary& against_control) {
  for (const auto verdict : {&KindSummary::early_verdict, &KindSummary::final_verdict}) {
    if (kind.*verdict != Verdict::helps || against_control.*verdict == Verdict::helps) continue;
    kind.*verdict = Verdict::unclear;
    kind.is_like_control = true;
  }
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"",
                             "helps",
                             "harms",
                             "unclear",
                             "not solved",
                             "under-resolved",
                             "helps early",
                             "harms early",
                             "other branch"};
  return names.at(static_cast<std::size_t>(verdict));
}

int seeds_for_verdict(std::size_t tests) {
  // The smallest p-value of n pairs is 2 / 2^n.
  return static_cast<int>(std::ceil(std::log2(2 * std::max<double>(1, tests) / (1 - confidence))));
}

Verdict verdict_alone(const KindSummary& kind) {
  if (!is_unsolved(kind)) return kind.under_resolved ? Verdict::under_resolved : Verdict::none;
  return 2 * kind.other_branch >= kind.unsolved && kind.other_branch > 0 ? Verdict::other_branch
                                                                         : Verdict::not_solved;
}

void withhold_unsupported(KindSummary& kind, const KindSummary& scratch) {
  Comparison& comparison = kind.comparison;
  if (kind.below_reference && scratch.below_reference) {
    comparison.error_p = comparison.error_ratio = unmeasured;
    comparison.error_ratio_interval = {};
    comparison.speed_ups[final_goal] = {};
  }
  // Levels are RMS errors, which the final errors of either side turn into relative ones.
  const KindSummary& known = std::isfinite(scratch.relative_rms) ? scratch : kind;
  for (SpeedUp& speed_up : comparison.speed_ups) {
    if (speed_up.error * known.relative_rms > solved_error * known.median_rms) {
      speed_up = {};
      kind.has_unsolved_level = true;
    }
  }
  if (verdict_alone(kind) == Verdict::other_branch ||
      verdict_alone(scratch) == Verdict::other_branch) {
    kind.verdict = Verdict::other_branch;
  } else if (is_unsolved(kind) && is_unsolved(scratch)) {
    kind.verdict = Verdict::not_solved;
  } else if (kind.under_resolved || scratch.under_resolved) {
    kind.verdict = Verdict::under_resolved;
  } else {
    return;
  }
  kind.has_unsolved_level = false;
  comparison.speed_ups = {};
  comparison.gain_p = comparison.error_p = unmeasured;
}

void pass_verdicts(Summary& summary) {
  // Controls come first, since the other verdicts depend on theirs.
  std::vector<KindSummary*> kinds;
  for (std::vector<KindSummary>* list : {&summary.against_controls, &summary.kinds}) {
    for (KindSummary& kind : *list) kinds.push_back(&kind);
  }
  std::vector<double> p_values;
  for (const KindSummary* kind : kinds) {
    p_values.insert(p_values.end(), {kind->comparison.gain_p, kind->comparison.error_p});
  }
  summary.tests = std::ranges::count_if(p_values, [](double p) { return !std::isnan(p); });
  p_values = holm_adjusted(std::move(p_values));
  for (auto p = p_values.begin(); KindSummary * each : kinds) {
    KindSummary& kind = *each;
    Comparison& comparison = kind.comparison;
    comparison.gain_p = *p++;
    comparison.error_p = *p++;
    const Interval sooner = comparison.speed_ups[early_goal].interval;
    kind.early_verdict = verdict_of(comparison.gain_p, sooner.low > 1, sooner.high < 1);
    const Interval ratio = comparison.error_ratio_interval;
    kind.final_verdict = verdict_of(comparison.error_p, 1 > ratio.high, ratio.low > 1);
    if (const KindSummary* control = summary.against_control(kind.kind))
      require_lead_over_control(kind, *control);
    if (kind.pairs > 0 && kind.verdict == Verdict::none) {
      kind.verdict = combined(kind.early_verdict, kind.final_verdict);
    }
  }
}

}  // namespace reprise::analysis
