#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "reprise/analysis/report.h"
#include "reprise/base/spelling.h"

namespace reprise::analysis {
namespace {

std::string resolution_note(std::span<const int> epochs) {
  int widest = 1;
  for (std::size_t i = 1; i < epochs.size(); ++i)
    widest = std::max(widest, epochs[i] - epochs[i - 1]);
  if (widest == 1) return "";
  const std::size_t early = std::max<std::size_t>(1, early_index(epochs));
  return fmt::format(
      "Resolution: output.record keeps {} epochs, {} apart near epoch {}, where the early error is "
      "taken, and at most {} apart. Costs are rounded up to a kept epoch, and the gain "
      "interpolates.",
      epochs.size(), epochs[early] - epochs[early - 1], epochs[early_index(epochs)], widest);
}

bool is_compared(const KindSummary& kind) { return kind.pairs > 0; }

bool has_bound(const KindSummary& kind) {
  return std::ranges::any_of(kind.comparison.speed_ups,
                             [](const SpeedUp& each) { return each.bound != Bound::exact; });
}

bool is_mixed(const KindSummary& kind) {
  return kind.verdict == Verdict::unclear &&
         (kind.early_verdict == Verdict::helps || kind.final_verdict == Verdict::helps);
}

struct Note {
  std::function<bool(const KindSummary&)> concerns;
  std::string text;
};

std::vector<std::string> that_apply(const Summary& summary, std::initializer_list<Note> notes) {
  std::vector<std::string> texts;
  for (const Note& note : notes) {
    if (!note.text.empty() && std::ranges::any_of(summary.kinds, note.concerns)) {
      texts.push_back(note.text);
    }
  }
  return texts;
}

}  // namespace

std::string completeness_note(const store::Results& results) {
  std::string note;
  if (results.shard().count > 1) {
    note = fmt::format("This is shard {}/{} of a study; `reprise merge` joins the shards.",
                       results.shard().index, results.shard().count);
  }
  if (!results.finished()) {
    note += fmt::format(
        "{}This study is unfinished: {} of {} runs are done. The same `reprise run` "
        "command resumes it.",
        note.empty() ? "" : " ", grouped(results.rows().size()), grouped(results.expected_runs()));
  }
  return note;
}

std::vector<std::string> legend(const Summary& summary) {
  return that_apply(
      summary,
      {{[](const KindSummary&) { return true; },
        "Medians, but for the mean. Residual: on unseen points; unseen: that over the residual on "
        "the training points; steep: the steepest unit against the grid spacing."},
       {is_compared,
        fmt::format("Brackets hold 95% bootstrap intervals. Reuse is better where speed-ups are "
                    "over 1, the gain over 0 and the error ratio under 1. Verdicts are corrected "
                    "for {}. Repay: the targets that repay the sources.",
                    counted(summary.tests, "test"))},
       {has_bound,
        "< and >: a bound, since the median run of one side never stayed under that error."},
       {is_mixed,
        "Unclear (early): helps early but ends worse. Unclear (late): harms early but ends "
        "better."}});
}

std::vector<std::string> notes(const store::Results& results, const Summary& summary) {
  using Kind = KindSummary;
  // The smallest p-value of n pairs is 2 / 2^n.
  const auto needed = static_cast<int>(
      std::ceil(std::log2(2 * std::max<double>(1, summary.tests) / (1 - confidence))));
  return that_apply(
      summary,
      {{is_compared, resolution_note(results.study().schedule.kept)},
       {[needed](const Kind& kind) { return is_compared(kind) && kind.pairs < needed; },
        fmt::format(
            "An interval needs {} seeds, and among {} a verdict needs about {}: raise study.seeds.",
            fewest_for_interval, counted(summary.tests, "test"), needed)},
       {[](const Kind& kind) { return kind.diverged > 0; },
        "A diverged run counts as an infinite error, and as one that never reaches an error."},
       {[](const Kind& kind) { return kind.fell_back > 0; },
        "Some runs rejected every source and started from scratch: see `fell_back` in --csv."},
       {[](const Kind& kind) { return kind.verdict == Verdict::not_solved; },
        "Not solved: the relative error ends above 10%, on both sides of a comparison. Raise "
        "study.epochs, network.hidden or problem.NAME.points, or try optimizer.name = \"lm\"."},
       {[](const Kind& kind) { return kind.verdict == Verdict::under_resolved; },
        "Under-resolved: in most runs the final RMS is over 3x the curve's last value, so the "
        "curves miss the error. Raise problem.NAME.points, or error.points."},
       {&Kind::below_reference,
        "An RMS marked ~ (`below_reference` in --csv) is under 3x the numerical reference's own "
        "error, so the reference cannot resolve it. Give problem.NAME.exact if it is known."},
       {[](const Kind& kind) { return !kind.has_reference; },
        "Problems without an RMS have no reference solution: their runs are ranked by the "
        "residual on unseen points, and have no speed-up. Give problem.NAME.exact for one."}});
}

}  // namespace reprise::analysis
