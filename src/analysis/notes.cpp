#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <span>
#include <utility>

#include "reprise/analysis/report.h"
#include "reprise/base/spelling.h"
#include "verdicts.h"

namespace reprise::analysis {
namespace {

std::string resolution_note(std::span<const int> epochs) {
  int widest = 1;
  for (std::size_t i = 1; i < epochs.size(); ++i)
    widest = std::max(widest, epochs[i] - epochs[i - 1]);
  if (widest == 1) return "";
  const std::size_t early = std::max<std::size_t>(1, early_index(epochs));
  return fmt::format(
      "The learning curves keep only {} epochs, as output.record asks, and speed-ups are only as "
      "precise as those. They are {} apart near epoch {}, where the early speed-up is taken, and "
      "at most {} apart.",
      epochs.size(), epochs[early] - epochs[early - 1], epochs[early_index(epochs)], widest);
}

bool is_compared(const KindSummary& kind) { return kind.pairs > 0; }

auto has_verdict(Verdict verdict) {
  return [=](const KindSummary& kind) { return kind.verdict == verdict; };
}

std::string row_name(const store::Results& results, const KindSummary& kind) {
  return study::describe(results.study(), results.plan().kinds[kind.kind]);
}

/// Empty if there is no such verdict.
std::string unsolved_note(const store::Results& results, const Summary& summary) {
  const KindSummary* worst = nullptr;
  for (const KindSummary& kind : summary.kinds) {
    if (kind.verdict == Verdict::not_solved && (!worst || kind.relative_rms > worst->relative_rms))
      worst = &kind;
  }
  if (worst == nullptr) return "";
  return fmt::format(
      "Some problems are not solved, since their relative error ends above {:g}. The largest is "
      "{:.2g}, for {}. The command `reprise tune STUDY.toml -o NEW.toml` searches for a network, "
      "points and an optimiser that solve them. It keeps whatever the study itself sets.",
      solved_error, worst->relative_rms, row_name(results, *worst));
}

/// Each diagnosis once, with the first kind that has it.
std::vector<std::string> diagnoses(const store::Results& results, const Summary& summary) {
  constexpr std::size_t most_shown = 8;
  std::vector<const KindSummary*> firsts;
  std::map<std::string_view, int> counts;
  for (const KindSummary& kind : summary.kinds) {
    if (!kind.diagnosis.empty() && ++counts[kind.diagnosis] == 1) firsts.push_back(&kind);
  }
  std::vector<std::string> texts;
  for (const KindSummary* kind : std::span(firsts).first(std::min(most_shown, firsts.size()))) {
    const int others = counts[kind->diagnosis] - 1;
    texts.push_back(fmt::format("For {}{}: {}", row_name(results, *kind),
                                others > 0 ? " and " + counted(others, "other row") : "",
                                kind->diagnosis));
  }
  if (firsts.size() > most_shown)
    texts.emplace_back(
        "Other rows went wrong too. See the column `diagnosis` of `reprise summary --csv`.");
  return texts;
}

std::string seeds_note(std::size_t seeds, std::size_t tests) {
  return fmt::format(
      "There are too few seeds to tell whether reuse helps: with {}, even a clear difference could "
      "be chance, as the study makes {}. Raise study.seeds to {} or more.",
      seeds, counted(double(tests), "statistical test"), seeds_for_verdict(tests));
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
    note = fmt::format("This is only shard {}/{} of a study. `reprise merge` joins the shards.",
                       results.shard().index, results.shard().count);
  }
  if (!results.finished()) {
    note += fmt::format(
        "{}This study is unfinished: {} of {} runs are done. The same `reprise run` "
        "command resumes it.",
        note.empty() ? "" : " ", grouped(results.rows().size()), grouped(results.expected_runs()));
  }
  if (!results.how_to_undo().empty()) note += (note.empty() ? "" : " ") + results.how_to_undo();
  return note;
}

std::string seeds_warning(const study::Plan& plan) {
  std::size_t tests = 0;
  for (const study::Kind& kind : std::span(plan.kinds).first(plan.listed)) {
    // The start and the end are each tested against scratch, and against any control.
    if (kind.baseline >= 0) tests += kind.control >= 0 && !kind.is_control() ? 4 : 2;
  }
  const bool enough = tests == 0 || std::cmp_greater_equal(plan.seeds, seeds_for_verdict(tests));
  return enough ? "" : seeds_note(plan.seeds, tests);
}

std::vector<std::string> notes(const store::Results& results, const Summary& summary) {
  using Kind = KindSummary;
  const int pairs =
      summary.kinds.empty() ? 0 : std::ranges::max_element(summary.kinds, {}, &Kind::pairs)->pairs;
  std::vector<std::string> texts = that_apply(
      summary,
      {{is_compared, resolution_note(results.study().schedule.kept)},
       {is_compared, summary.tests > 0 && pairs < seeds_for_verdict(summary.tests)
                         ? seeds_note(pairs, summary.tests)
                         : ""},
       {&Kind::has_unsolved_level,
        fmt::format("Some speed-ups are left out, since they would aim at a relative error above "
                    "{:g}. Reaching that sooner solves nothing.",
                    solved_error)},
       {&Kind::is_like_control,
        "Some transfers beat scratch, but not clearly their control, which trains random weights "
        "in the same way. The cause may then be that way of training, and not the reused weights, "
        "so the verdict is `unclear`."},
       {[](const Kind& kind) { return kind.fell_back > 0; },
        "Some runs found no source better than random weights, and started from scratch. The "
        "column `fell_back` of `reprise summary --csv` counts them."},
       {has_verdict(Verdict::under_resolved),
        fmt::format(
            "Some rows are under-resolved: in most of their runs, the final error is over "
            "{:g} times the last value of the learning curve. The curves are measured at too "
            "few points, and look better than the networks are.",
            resolution_factor)},
       {&Kind::below_reference,
        fmt::format(
            "An RMS marked ~ (`below_reference` in --csv) is under {:g} times the error of "
            "the numerical reference, so the true error may be smaller. Give the problem an "
            "`exact` solution if one is known.",
            resolution_factor)},
       {[](const Kind& kind) { return !kind.has_reference; },
        "Problems without an RMS have no reference solution, so their error is unknown. Their runs "
        "are compared by the residual, and have no speed-up. To measure errors, give the problem "
        "an "
        "`exact` solution, or one from another program as its `reference`."},
       {has_verdict(Verdict::not_solved), unsolved_note(results, summary)}});
  std::ranges::move(diagnoses(results, summary), std::back_inserter(texts));
  return texts;
}

}  // namespace reprise::analysis
