#pragma once

#include "reprise/analysis/summary.h"

/// The rules by which statistics become verdicts.
namespace reprise::analysis {

/// With a residual this many times larger between the training points, a network fits only those.
inline constexpr double overfit_ratio = 10;

inline bool is_unsolved(const KindSummary& kind) { return kind.relative_rms > solved_error; }

/// Whether a comparison is unclear because its start and its end say opposite things.
inline bool is_mixed(const KindSummary& kind) {
  return kind.verdict == Verdict::unclear &&
         (kind.early_verdict == Verdict::helps || kind.final_verdict == Verdict::helps);
}

/// Of a kind by itself: why its errors cannot be relied on, or else `none`.
Verdict verdict_alone(const KindSummary& kind);

/// Takes back what the runs of a comparison cannot support, before any test is counted.
void withhold_unsupported(KindSummary& kind, const KindSummary& scratch);

/// Adjusts the p-values of all comparisons together, and gives each its verdicts.
void pass_verdicts(Summary& summary);

}  // namespace reprise::analysis
