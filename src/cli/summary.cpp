#include "reprise/analysis/summary.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <memory>

#include "commands.h"
#include "reprise/analysis/report.h"

namespace reprise::cli {

Action declare_summary(CLI::App& command) {
  struct SummaryOptions {
    std::string file;
    bool csv = false;
    std::optional<double> target_error;
  };
  const auto options = std::make_shared<SummaryOptions>();
  command.description("Compare each kind of run with scratch: errors, speed-ups and verdicts.");
  command.add_option("RESULTS", options->file, "A result file; the study may be unfinished")
      ->required();
  command.add_flag("--csv", options->csv, "Print every statistic as CSV, a row for each kind");
  command.add_option("--target-error", options->target_error,
                     "Also give the speed-up at this RMS (default: study.target_error)");

  return [options] {
    if (const auto error = options->target_error; error && !(*error > 0 && std::isfinite(*error))) {
      throw InputError({}, fmt::format("--target-error is {}", *error),
                       "give an RMS above 0, such as 1e-3");
    }
    const store::Results results(options->file);
    const analysis::Summary summary = analysis::summarise(
        results, options->target_error ? options->target_error : results.study().target_error);
    if (!options->csv) {
      analysis::print_tables(stdout, results, summary);
      return ExitStatus::done;
    }
    analysis::print_csv(stdout, results, summary);
    if (const std::string note = analysis::completeness_note(results); !note.empty()) {
      fmt::print(stderr, "warning: {}\n", note);
    }
    for (const std::string& note : analysis::notes(results, summary)) {
      fmt::print(stderr, "note: {}\n", note);
    }
    return ExitStatus::done;
  };
}

}  // namespace reprise::cli
