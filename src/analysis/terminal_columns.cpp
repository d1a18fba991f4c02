#include "terminal_columns.h"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "constants.h"
#include "reprise/base/spelling.h"
#include "reprise/study/names.h"
#include "verdicts.h"
#include "writer.h"

namespace reprise::analysis {
namespace {

using store::Results;

std::string error_text(double value) {
  return std::isnan(value) ? "" : fmt::format(FMT_COMPILE("{:.1e}"), value);
}

/// Two significant digits, or a whole number.
std::string factor_text(double value) {
  if (std::isnan(value)) return "";
  if (value >= 9.95 && value < 1e6) return fmt::to_string(std::lround(value));
  if (value >= 0.995 && value < 9.95) return fmt::format(FMT_COMPILE("{:.1f}"), value);
  return fmt::format(FMT_COMPILE("{:.2g}"), value);
}

std::string with_interval(double value, Interval interval, std::string (*text)(double)) {
  if (std::isnan(value) || std::isnan(interval.low)) return text(value);
  return fmt::format(FMT_COMPILE("{} [{},{}]"), text(value), text(interval.low),
                     text(interval.high));
}

std::string speed_up_text(const SpeedUp& speed_up) {
  if (std::isnan(speed_up.value)) return std::isnan(speed_up.error) ? "" : "not reached";
  if (speed_up.bound == Bound::exact) {
    return with_interval(speed_up.value, speed_up.interval, factor_text);
  }
  return (speed_up.bound == Bound::at_least ? ">" : "<") + factor_text(speed_up.value);
}

std::string verdict_text(const KindSummary& row) {
  const std::string_view verdict = name_of(row.verdict);
  if (!is_mixed(row)) return std::string(verdict);
  return fmt::format("{} ({})", verdict,
                     row.final_verdict == Verdict::helps ? "ends better" : "ends worse");
}

/// With whatever tells it from a plain transfer from the same problem.
std::string source_text(const Results& results, const study::Kind& kind) {
  std::string text(study::source_name(results.study(), kind));
  if (kind.block < 0 || results.plan().sources(kind).empty()) return text;
  const study::Transfer& transfer = results.study().transfers[kind.block];
  if (transfer.source_epochs) text += fmt::format(" @{}", *transfer.source_epochs);
  if (transfer.source_method) text += fmt::format(" ({})", study::name_of(*transfer.source_method));
  if (!transfer.from.empty()) text += " in " + transfer.from;
  return transfer.chain.empty() ? text : text + " (chain)";
}

std::string reuse_text(const Results& results, const study::Kind& kind) {
  if (kind.baseline < 0) return "";
  const std::string& name = block_name(results.study(), kind);
  const std::string label = name.empty() ? training_text(results.study(), kind) : name;
  return fmt::format("{}{}{}", study::name_of(kind.reuse), label.empty() ? "" : ", ", label);
}

/// Empty for none, so that the column shows only if it has something to say.
std::string count_text(int count) { return count > 0 ? fmt::to_string(count) : ""; }

std::string remark(const KindSummary& row) {
  std::vector<std::string> parts;
  if (const Verdict own = verdict_alone(row); own != Verdict::none)
    parts.emplace_back(name_of(own));
  if (row.fell_back > row.chosen_runs) {
    parts.push_back(counted(row.fell_back, "run") + " started from scratch");
  } else if (row.chosen_runs > 0) {
    parts.push_back(fmt::format("{} chose {}", counted(row.chosen_runs, "run"), row.chosen));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

/// A sentence to append to an explanation, if some element of a range needs it.
template <typename Range, typename Predicate>
std::string sentence_if_any(const Range& range, Predicate needs, std::string_view sentence) {
  return std::ranges::any_of(range, needs) ? fmt::format(" {}", sentence) : "";
}

std::string verdict_meaning(const Summary& summary) {
  const auto has = [](auto... verdicts) {
    return [=](const KindSummary& kind) { return ((kind.verdict == verdicts) || ...); };
  };
  std::string text =
      "`helps` and `harms` mean that the final errors differ by more than chance explains, and "
      "`unclear` that the runs do not show it.";
  if (summary.tests > 1) {
    text += fmt::format(" The significance level is 5% for all {} together.",
                        counted(double(summary.tests), "test"));
  }
  return text +
         sentence_if_any(summary.kinds, has(Verdict::helps_early, Verdict::harms_early),
                         "With `early`, only the start of the training clearly differs.") +
         sentence_if_any(
             summary.kinds, is_mixed,
             "`ends better` and `ends worse` mean that the start showed the opposite.") +
         sentence_if_any(summary.kinds, has(Verdict::not_solved),
                         "`not solved` means that training from scratch failed as well.");
}

TerminalColumn speed_up_column(const Summary& summary, Goal goal, std::string title,
                               std::string_view error) {
  const auto has = [goal](Bound bound) {
    return [=](const KindSummary& kind) { return kind.comparison.speed_ups[goal].bound == bound; };
  };
  return {std::move(title),
          fmt::format("How many times less work reuse needs than scratch to reach {}. Above 1, "
                      "reuse is faster.{}{}",
                      error,
                      sentence_if_any(summary.kinds, has(Bound::at_least),
                                      "With >, most runs from scratch never stayed under that "
                                      "error, so the true value is larger."),
                      sentence_if_any(summary.kinds, has(Bound::at_most),
                                      "With <, most runs with reuse never stayed under that "
                                      "error, so the true value is smaller.")),
          [goal](const KindSummary& row) { return speed_up_text(row.comparison.speed_ups[goal]); }};
}

std::string repay_text(const KindSummary& row) {
  if (row.repay_targets == infinity) return "never";
  return row.repay_targets > 0 ? fmt::format("{:.0f}", row.repay_targets) : "";
}

std::string constant_text(double value) {
  return std::isnan(value) ? "" : fmt::format("{:.7g}", value);
}

}  // namespace

TerminalColumns naming_columns(const Results& results, const Summary& summary) {
  const auto kind_of = [&results](const KindSummary& row) -> const study::Kind& {
    return results.plan().kinds[row.kind];
  };
  const std::vector<study::Transfer>& transfers = results.study().transfers;
  return {
      {"target", "The problem that is trained.",
       [=, &results](const KindSummary& row) {
         return study::target_of(results.study(), kind_of(row)).name;
       }},
      {"source",
       "The problem whose trained weights the run starts from, or `scratch` for random weights." +
           sentence_if_any(
               summary.kinds,
               [&](const KindSummary& row) { return takes_many(kind_of(row).reuse); },
               "A way of reuse in this column draws on all the sources of its transfer.") +
           sentence_if_any(
               transfers,
               [](const study::Transfer& each) { return each.source_epochs.has_value(); },
               "After @ stand the epochs for which the source was trained.") +
           sentence_if_any(
               transfers, [](const study::Transfer& each) { return each.chain.size() > 2; },
               "In a chain, each source has itself started from the problem before it."),
       [=, &results](const KindSummary& row) { return source_text(results, kind_of(row)); }},
      {"reuse",
       "How those weights are used. `copy` takes them as they are." +
           sentence_if_any(
               summary.kinds, [&](const KindSummary& row) { return kind_of(row).is_control(); },
               "A row that reuses `scratch` is a control, which treats random weights in the same "
               "way to show whether the source matters."),
       [=, &results](const KindSummary& row) { return reuse_text(results, kind_of(row)); }}};
}

TerminalColumns error_columns() {
  using Row = KindSummary;
  return {
      {"seeds", "The number of runs. Each figure is their median, unless it is called a mean.",
       [](const Row& row) { return fmt::to_string(row.seeds); }},
      {"diverged",
       "Runs whose numbers stopped being finite. Each counts as having an infinite error.",
       [](const Row& row) { return count_text(row.diverged); }},
      {"no gradient", "Runs that could take no step, since their gradient was not finite.",
       [](const Row& row) { return count_text(row.no_gradient); }},
      {"other branch", "Runs that found another solution of the problem than the reference.",
       [](const Row& row) { return count_text(row.other_branch); }},
      {"median RMS",
       "The root mean square error against the exact or reference solution, in the problem's "
       "units.",
       [](const Row& row) {
         return (row.below_reference ? "~" : "") + error_text(row.median_rms);
       }},
      {"mean RMS", "", [](const Row& row) { return error_text(row.mean_rms); }},
      {"relative error",
       fmt::format("The RMS error over the standard deviation of the solution. Under 0.01 is good, "
                   "and above {:g} the problem is not solved.",
                   solved_error),
       [](const Row& row) { return error_text(row.relative_rms); }},
      {"residual", "The RMS residual of the equations, at points that training never saw.",
       [](const Row& row) { return error_text(row.residual); }},
      {"residual ratio",
       fmt::format("That residual over the one at the training points. Near 1 is good. Above {:g}, "
                   "the network is overfitted and needs more points.",
                   overfit_ratio),
       [](const Row& row) { return factor_text(row.residual_ratio); }},
      {"steepness",
       "The largest change of a hidden unit's input between neighbouring training points. Far "
       "above 1, the points do not resolve that unit, and such weights may transfer badly.",
       [](const Row& row) { return factor_text(row.steepness); }},
      {"set-up epochs", "The work of choosing and adapting the weights before training, in epochs.",
       [](const Row& row) { return row.setup_epochs > 0 ? factor_text(row.setup_epochs) : ""; }},
      {"", "", remark}};
}

TerminalColumns comparison_columns(const Summary& summary) {
  using Row = KindSummary;
  return {
      {"epoch cost",
       "The work of one epoch over that of scratch, so under 1 is cheaper. Speed-ups allow for it, "
       "but the gain and the error ratio compare equal numbers of epochs.",
       [](const Row& row) { return factor_text(row.epoch_cost); }},
      speed_up_column(summary, early_goal, "early speed-up",
                      "the error that scratch has after a tenth of the epochs"),
      speed_up_column(summary, final_goal, "final speed-up", "the final error of scratch"),
      speed_up_column(summary, user_goal,
                      fmt::format("speed-up at {:g}", summary.target_error.value_or(0)),
                      "that RMS error"),
      {"gain",
       "By how many powers of ten reuse lowers the error, as a mean over the first tenth of the "
       "epochs. Above 0, reuse starts better.",
       [](const Row& row) {
         return with_interval(row.comparison.gain, row.comparison.gain_interval, gain_text);
       }},
      {"error ratio",
       "The final error with reuse over that from scratch. Under 1, reuse ends better." +
           std::string(summary.against_controls.empty()
                           ? ""
                           : " Against the control, this and the other comparisons put the control "
                             "in the place of scratch.") +
           sentence_if_any(
               summary.kinds,
               [](const Row& row) { return !std::isnan(row.comparison.error_ratio_interval.low); },
               "Here and elsewhere, brackets hold a 95% confidence interval."),
       [](const Row& row) {
         return with_interval(row.comparison.error_ratio, row.comparison.error_ratio_interval,
                              factor_text);
       }},
      {"targets to repay",
       "How many targets like this one it takes until reuse has saved the work of training the "
       "sources.",
       repay_text},
      {"verdict", verdict_meaning(summary), verdict_text}};
}

TerminalColumns constant_columns(const std::string& name) {
  using Constant = ConstantSummary;
  const auto of = [&name](std::string (*text)(const Constant&)) {
    return [=](const KindSummary& row) { return text(*find_constant(row, name)); };
  };
  return {
      {"true value", "", of([](const Constant& own) { return constant_text(own.truth); })},
      {"mean", "The mean of the fitted values over the seeds.",
       of([](const Constant& own) { return constant_text(own.mean); })},
      {"bias", "That mean less the true value.",
       of([](const Constant& own) { return error_text(own.bias()); })},
      {"standard error",
       "The uncertainty of the bias. A bias of several times this is systematic, and not chance.",
       of([](const Constant& own) {
         return std::isnan(own.truth) ? "" : error_text(own.spread / std::sqrt(own.runs));
       })},
      {"spread",
       "The standard deviation of the fitted values. It is an error bar only if each seed has its "
       "own made-up data. For data from a file, `reprise solve` gives one.",
       of([](const Constant& own) { return error_text(own.spread); })},
      {"error ratio",
       "For a fitted constant, its distance from the true value with reuse over that from scratch.",
       of([](const Constant& own) { return factor_text(own.error_ratio); })},
      {"verdict", "", of([](const Constant& own) { return std::string(name_of(own.verdict)); })}};
}

}  // namespace reprise::analysis
